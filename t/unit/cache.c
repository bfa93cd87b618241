/* What the cache may keep, and its folder. */
#include "tap.h"

#include "base/file.h"
#include "base/text.h"
#include "cache/folder.h"
#include "cache/rules.h"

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
        "max-age=", "s-maxage=", "60",      "99999999999999999999999", ",", " ", "public", "=",
        "-",        "\n",        "\xc3\xa9"};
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

static bool has_entry(const char *top, const char *scope, const char *url)
{
    struct cache_folder *folder = cache_folder_open(top, scope, MIB);
    AUTO_BUF struct buf body = {0};
    AUTO_JSON cJSON *entry = cache_folder_read(folder, url, &body);
    AUTO_STRINGS struct strings urls = cache_folder_urls(folder);

    cache_folder_close(folder);
    return entry && body.length == 100 * KIB && strings_have(&urls, url);
}

static void test_folder(void)
{
    char top[] = "/tmp/fcvm-cache.XXXXXX";
    AUTO_FREE char *zeros = xalloc(100 * KIB);
    int kept = 0;

    if (!mkdtemp(top))
        abort();
    for (int i = 0; i < 30; i++) {
        struct cache_folder *folder = cache_folder_open(top, "a", MIB);
        AUTO_FREE char *url = xformat("http://a.test/%d", i);
        AUTO_JSON cJSON *head = cJSON_CreateObject();
        cache_folder_write(folder, url, head, &(struct buf){zeros, 100 * KIB});
        cache_folder_close(folder);
    }
    for (int i = 0; i < 30; i++) {
        AUTO_FREE char *url = xformat("http://a.test/%d", i);
        kept += has_entry(top, "a", url);
    }
    ok(kept >= 7 && kept <= 10 && !has_entry(top, "a", "http://a.test/0"),
       "the oldest entries go, to keep to the limit");
    ok(!has_entry(top, "b", "http://a.test/29"), "another scope sees none");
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
    test_folder();
    return tap_done();
}
