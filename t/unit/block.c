#include "base/file.h"
#include "block/match.h"
#include "tap.h"

static struct block_list *list;
static struct strings notes;

static bool load_bytes(const char *bytes, size_t length)
{
    AUTO_CLOSE int fd = file_in_memory("list", 0, false);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);

    strings_free(&notes);
    block_list_free(TAKE(list));
    if (write(fd, bytes, length) != (ssize_t)length)
        abort();
    AUTO_CLOSE int table = block_list_compile(&(struct strings){&path, 1}, &notes);
    list = table < 0 ? NULL : block_list_map(table);
    return list;
}

static bool load(const char *text)
{
    return load_bytes(text, strlen(text));
}

static bool refuses_on(const char *page, enum block_kind kind, const char *rest)
{
    AUTO_FREE char *url = xformat("https://%s", rest);
    AUTO_FREE char *from = xformat("https://%s/", page);

    return block_list_refuses(list, &(struct block_request){url, kind, from, from});
}

static bool refuses(const char *rest)
{
    return refuses_on("news.example", BLOCK_SCRIPT, rest);
}

static bool noted(const char *text)
{
    return notes.count == 1 && strstr(notes.item[0], text);
}

static void test_plain_lists(void)
{
    ok(load("## Hosts\n127.0.0.1 localhost\n::1 ip6-localhost\nfe80::1%lo0 localhost\n"
            "0.0.0.0\ta.test  B.test#why\r\n192.168.1.5 nas.test\n") &&
           refuses("a.test/") && refuses("x.b.test.:8443/") && !refuses("localhost/") &&
           !refuses("nas.test/") && noted("1 of its 2 rules, the first on line 6"),
       "a hosts file blocks the names that lead nowhere");
    ok(load("\xef\xbb\xbf a.test # caf\xe9\n*.b.test\n\"c.test\",\nhttps://d.test/\ne.test.\n"
            "b\xc3\xbc"
            "cher.test\n192.0.2.1") &&
           !notes.count && refuses("a.test/") && refuses("x.b.test/") && refuses("c.test/") &&
           refuses("d.test/") && refuses("e.test/") && refuses("xn--bcher-kva.test/") &&
           refuses("192.0.2.1/"),
       "a list of domains is read as people write it");
    ok(!refuses("aa.test/") && !refuses("a.test.example/") && !refuses("x.example/a.test/") &&
           !refuses("a.test@x.example/"),
       "a name counts only as the end of a host");
    ok(load_bytes("\xff\xfe"
                  "a\0.\0b\0\n\0",
                  10) &&
           refuses("a.b/"),
       "it may be UTF-16");
    ok(!load("") && !load("# nothing\n") && !load("<html>\n") && error_code() == ERROR_INPUT,
       "a file with no rule is refused");
}

static void test_adblock(void)
{
    ok(load("! Title\n||a.test^\nb.test##.ad\n##.ad\n||c.test/ads/\n||d.test^$popup\n.min.js\n"
            "||e.test^$removeparam=x\n||f.test^$badfilter\n@@||a.test^$generichide\n") &&
           refuses("a.test/") && !refuses("b.test/") && !refuses("c.test/") &&
           !refuses("d.test/") && !refuses("e.test/") && !refuses("f.test/") &&
           noted("8 of its 9 rules"),
       "a rule that says less than the whole host is counted, and blocks nothing");
    load("||a.example^$third-party\n||b.test^$image,xhr\n||c.test^$~script\n"
         "||d.test^$domain=news.example|~live.news.example|shop.*\n||e.example^$~third-party\n");
    ok(refuses("a.example/") && !refuses_on("www.a.example", BLOCK_SCRIPT, "cdn.a.example/") &&
           !refuses("e.example/") && refuses_on("www.e.example", BLOCK_SCRIPT, "e.example/"),
       "parties are told apart by their sites");
    ok(!refuses("b.test/") && refuses_on("x.test", BLOCK_XHR, "b.test/") && !refuses("c.test/") &&
           refuses_on("x.test", BLOCK_FONT, "c.test/"),
       "a rule may name kinds of request");
    ok(refuses("d.test/") && refuses_on("www.shop.co.uk", BLOCK_IMAGE, "d.test/") &&
           !refuses_on("live.news.example", BLOCK_IMAGE, "d.test/") &&
           !refuses_on("x.test", BLOCK_IMAGE, "d.test/"),
       "and pages");
    load("@@||ok.a.test^\n||a.test^\n@@||a.test^*/Player.js|\n@@/free/*$script\n@@||any.*/x^\n"
         "@@||kind.example^$document\n||b.test^$important\n@@||b.test^\n");
    ok(!refuses("x.ok.a.test/") && !refuses("x.a.test/v1/player.js") && !refuses("a.test/free/1") &&
           !refuses("any.a.test/x") && !refuses("any.a.test/x?y") &&
           !refuses_on("kind.example", BLOCK_IMAGE, "a.test/"),
       "an exception may be for a host, a path or a page");
    ok(refuses("a.test/v1/player.json") && refuses("any.a.test/xy") && refuses("b.test/") &&
           refuses_on("x.test", BLOCK_IMAGE, "a.test/free/1"),
       "and is for nothing else");
}

static void test_many(void)
{
    AUTO_BUF struct buf text = {0};
    bool right = true;

    for (int i = 0; i < 100000; i++)
        buf_printf(&text, "||h%d.test^\n", 2 * i);
    load(text.data);
    for (int i = 0; i < 200000; i += 97) {
        AUTO_FREE char *url = xformat("h%d.test/", i);
        right &= refuses(url) == (i % 2 == 0);
    }
    ok(right, "each of 100,000 rules blocks its own host");
}

static bool noise_blocks_only_what_it_names(void)
{
    static const char *const pieces[] = {
        "||", "@@", "|", "^", "*",       "$",      ",", "~",  "a.test", ".",    "/",        "\n",
        "\n", " ",  "#", "!", "domain=", "script", "",  "\"", "0",      "\xff", "\xc3\xbc", "3p"};
    AUTO_BUF struct buf text = {0};

    buf_add_text(&text, "||b.test^\n");
    add_noise(&text, pieces, 30);
    if (!load_bytes(text.data, text.length))
        return false;
    refuses("b.test/a.test");
    return !refuses("c.example/a.test");
}

int main(void)
{
    test_plain_lists();
    test_adblock();
    test_many();
    for_all(3000, noise_blocks_only_what_it_names, "no line blocks a host that it does not name");
    strings_free(&notes);
    block_list_free(list);
    return tap_done();
}
