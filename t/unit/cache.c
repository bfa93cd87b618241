/* What the cache may keep, and its folder. */
#include "tap.h"

#include "base/file.h"
#include "base/text.h"
#include "cache/folder.h"
#include "cache/rules.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define NOON 1767268800 /* Thu, 01 Jan 2026 12:00:00 GMT */

/* The seconds for which it is fresh, or -1 if it may not be kept. */
static bool lasts(const char *template, double wanted)
{
    AUTO_JSON cJSON *headers = json_make(template);
    return (cache_may_keep(headers, NOON) ? MAX(cache_fresh_until(headers, NOON) - NOON, 0) : -1) ==
           wanted;
}

static bool forbidding_words_win(void)
{
    static const char *const pieces[] = {
        "max-age=", "s-maxage=", "60",       "99999999999999999999999",
        ",",        " ",         "public",   "=",
        "-",        "\n",        "\xc3\xa9", "a=\"\\\"\""};
    static const char *const words[] = {"no-store", "PRIVATE", "private=\"a\""};
    AUTO_BUF struct buf text = {0};

    add_noise(&text, pieces, 6);
    AUTO_JSON cJSON *noisy = json_make("{'cache-control':%s}", buf_text(&text));
    buf_printf(&text, ",%s,", words[pick(COUNT(words))]);
    add_noise(&text, pieces, 6);
    AUTO_JSON cJSON *forbidden = json_make("{'cache-control':%s,'ETag':'a'}", text.data);
    double seconds = cache_fresh_until(noisy, NOON) - NOON;
    return !cache_may_keep(forbidden, NOON) && seconds >= 0 && seconds <= 1 << 30;
}

enum { BODY = 100 * KIB };

static char top[] = "/tmp/fcvm-cache.XXXXXX";

/* An entry's body is all one letter, which its line names. */
static int put(const char *scope, int number, char letter)
{
    struct cache_folder *folder = cache_folder_open(top, scope, MIB);
    AUTO_FREE char *url = xformat("http://a.test/%d", number);
    AUTO_FREE char *bytes = memset(xalloc(BODY), letter, BODY);
    AUTO_JSON cJSON *head = json_make("{'letter':%d}", letter);
    int result = cache_folder_write(folder, url, head, &(struct buf){bytes, BODY});

    cache_folder_close(folder);
    return result;
}

/* The letter of an entry that is in the index; 0 if there is none, and -1 if it is wrong. */
static int get(const char *scope, int number)
{
    struct cache_folder *folder = cache_folder_open(top, scope, MIB);
    AUTO_FREE char *url = xformat("http://a.test/%d", number);
    AUTO_BUF struct buf body = {0};
    AUTO_STRINGS struct strings urls = cache_folder_urls(folder);
    AUTO_JSON cJSON *head = strings_have(&urls, url) ? cache_folder_read(folder, url, &body) : NULL;
    int letter = json_int(head, "letter", 0);

    cache_folder_close(folder);
    return !head || (body.length == BODY && strspn(body.data, (char[]){(char)letter, 0}) == BODY)
               ? letter
               : -1;
}

static size_t bytes_in(const char *path)
{
    AUTO_STRINGS struct strings names = folder_names(AT_FDCWD, path);
    struct stat status;
    size_t bytes = stat(path, &status) == 0 ? (size_t)status.st_blocks * 512 : 0;

    STRINGS_EACH (name, names) {
        AUTO_FREE char *below = xformat("%s/%s", path, name);
        bytes += bytes_in(below);
    }
    return bytes;
}

static void test_limit(void)
{
    AUTO_FREE char *own = xformat("%s/v1/own", top), *file = xformat("%s/index", own);
    int kept = 0;

    make_folders(own, 0700);
    file_replace(AT_FDCWD, file, "x", 1, 0600);
    for (int i = 0; i < 30; i++)
        put("a", i, 'a');
    for (int i = 0; i < 30; i++)
        kept += get("a", i) == 'a';
    ok(kept >= 7 && kept <= 10 && !get("a", 0), "the oldest entries go, to keep to the limit");
    ok(!get("b", 29), "another scope sees none");
    ok(access(file, F_OK) == 0, "a file that is not the cache's stays");
}

static void test_index(void)
{
    struct cache_folder *folder = cache_folder_open(top, "long", 1024 * MIB);
    AUTO_JSON cJSON *head = cJSON_CreateObject();

    for (int i = 0; i < 3000; i++) {
        AUTO_FREE char *url = xformat("http://a.test/%0200d", i % 2 ? i : 0);
        cache_folder_write(folder, url, head, &(struct buf){0});
    }
    AUTO_STRINGS struct strings urls = cache_folder_urls(folder);
    ok(urls.count == CACHE_URLS_MAX && ends_with(urls.item[0], "2999") &&
           ends_with(urls.item[1], "0000") && ends_with(urls.item[CACHE_URLS_MAX - 1], "1003"),
       "the index gives the newest URLs, each once");
    cache_folder_close(folder);
}

static void test_parallel_runs(void)
{
    int runs = 0, status;

    fflush(stdout);
    for (int letter = 'a'; letter < 'e'; letter++) {
        if (fork())
            continue;
        for (int i = 0; i < 150; i++)
            if (put(i % 3 ? "a" : "b", i % 14, (char)letter) < 0 || get("a", (i + 13) % 14) < 0)
                _exit(1);
        _exit(0);
    }
    while (wait(&status) > 0)
        runs += status == 0;
    ok(runs == 4, "runs that write, read and remove at once never fail, or see a mixed entry");
    put("a", 0, 'z');
    ok(get("a", 0) == 'z' && bytes_in(top) <= MIB, "and the folder is within its limit afterwards");
}

static void die(int signal)
{
    (void)signal;
    raise(SIGKILL);
}

/* The limit on a file's size raises a signal once half of the body has been written. */
static bool is_killed_while_writing(int number)
{
    int status;

    fflush(stdout);
    if (!fork()) {
        signal(SIGXFSZ, die);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){BODY / 2, BODY / 2});
        _exit(put("killed", number, 'k'));
    }
    return wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

static void test_killed_runs(void)
{
    int killed = 0;

    put("killed", 0, 'a');
    ok(is_killed_while_writing(0) && get("killed", 0) == 'a',
       "a run that is killed as it replaces an entry leaves the old one");
    for (int i = 1; i <= 40; i++)
        killed += is_killed_while_writing(i) && !get("killed", i);
    ok(killed == 40 && bytes_in(top) <= MIB, "what killed runs leave stays within the limit");
    ok(put("killed", 1, 'b') == 0 && get("killed", 1) == 'b', "and the next run goes on");
}

static void in_new_folder(void (*test)(void))
{
    memset(strchr(top, '.') + 1, 'X', 6);
    if (!mkdtemp(top))
        abort();
    test();
    remove_tree(AT_FDCWD, top);
}

int main(void)
{
    ok(lasts("{'Cache-Control':'public, max-age=60'}", 60), "max-age");
    ok(lasts("{'cache-control':'max-age=60, S-MAXAGE=5'}", 5), "s-maxage comes first");
    ok(lasts("{'Cache-Control':'max-age=60','Age':'45'}", 15), "the age counts");
    ok(lasts("{'Cache-Control':'max-age=60','Date':'Thu, 01 Jan 2026 11:59:30 GMT'}", 30),
       "so does an early date");
    ok(lasts("{'Expires':'Thu, 01 Jan 2026 12:02:00 GMT'}", 120), "Expires");
    ok(lasts("{'Expires':'0','Last-Modified':'Thu, 01 Jan 2026 11:00:00 GMT'}", 0),
       "a bad Expires has passed");
    ok(lasts("{'Last-Modified':'Thu, 01 Jan 2026 11:00:00 GMT'}", 360),
       "a guess is a tenth of the file's age");
    ok(lasts("{'Last-Modified':'Sat, 01 Jan 2000 11:00:00 GMT'}", 86400), "and at most a day");
    ok(lasts("{'Cache-Control':'no-cache, max-age=60','ETag':'a'}", 0),
       "no-cache is always checked");
    ok(lasts("{'Cache-Control':'max-age=1e9'}", -1), "a malformed limit is none");
    ok(lasts("{'Cache-Control':'max-age=60','Vary':'Accept-Encoding, cookie'}", -1),
       "what varies by cookie is not kept");
    ok(lasts("{'Cache-Control':'max-age=60','Vary':'*'}", -1), "nor what varies by anything");
    for_all(10000, forbidding_words_win, "no-store and private hold, whatever is around them");
    in_new_folder(test_limit);
    in_new_folder(test_index);
    in_new_folder(test_parallel_runs);
    in_new_folder(test_killed_runs);
    return tap_done();
}
