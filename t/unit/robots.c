#include "crawl/robots.h"
#include "tap.h"

#include <fnmatch.h>

static bool allows(const char *text, const char *path)
{
    struct robots robots = robots_parse(text, strlen(text));
    bool allowed = robots_allow(&robots, path);

    robots_free(&robots);
    return allowed;
}

static bool rules_match_as_globs(void)
{
    static const char *const pieces[] = {"a", "b", "/", "*"}, *const letters[] = {"a", "b", "/"};
    AUTO_BUF struct buf rule = {0}, path = {0};
    bool anchored = pick(2);

    add_noise(&rule, pieces, 7);
    add_noise(&path, letters, 8);
    AUTO_FREE char *text =
        xformat("User-agent: *\nDisallow: /%s%s", buf_text(&rule), anchored ? "$" : "");
    AUTO_FREE char *glob = xformat("/%s%s", buf_text(&rule), anchored ? "" : "*");
    AUTO_FREE char *whole = xformat("/%s", buf_text(&path));
    return allows(text, whole) == (fnmatch(glob, whole, 0) != 0);
}

static bool noise_leaves_the_file_itself(void)
{
    static const char *const pieces[] = {
        "User-agent:", "Disallow:", "Crawl-delay:", "*",   "$",    "/",    "%", "%0", "\n",
        "\r",          "#",         "1e99",         "nan", "\xff", "fcvm", ""};
    AUTO_BUF struct buf text = {0};

    add_noise(&text, pieces, 40);
    struct robots robots = robots_parse(buf_text(&text), text.length);
    bool sane = robots_allow(&robots, "/robots.txt") && robots.delay >= 0 &&
                robots.delay <= ROBOTS_DELAY_MAX;
    robots_allow(&robots, "/%\xff*$");
    robots_free(&robots);
    return sane;
}

int main(void)
{
    static const struct {
        const char *text, *path;
        bool allowed;
        const char *what;
    } cases[] = {
        {"Disallow: /", "/a", true, "a rule outside a group is ignored"},
        {"User-agent: *\nDisallow:", "/a", true, "and so is an empty one"},
        {"\ufeffUSER-AGENT : * # all\rdisallow : /a # no", "/ab", false,
         "a mark, capitals, comments and CR"},
        {"User-agent: *\nDisallow: /A", "/a", true, "a path's case counts"},
        {"User-agent: *\nDisallow: /\nUser-agent: FCVM/1\nDisallow: /b", "/a", true,
         "our group replaces the general one"},
        {"User-agent: *\nDisallow: /\nUser-agent: fcvm", "/a", true, "even when it is empty"},
        {"User-agent: fcvm-news\nDisallow: /", "/a", true, "a longer name is another's"},
        {"User-agent: fcvm\n\nSitemap: x\nUser-agent: b\nDisallow: /a", "/a", false,
         "a group may have several names"},
        {"User-agent: fcvm\nAllow: /b\nUser-agent: b\nAllow: /a\nUser-agent: fcvm\nDisallow: /a",
         "/a", false, "our groups are joined"},
        {"User-agent: fcvm\nCrawl-delay: 1\nUser-agent: b\nDisallow: /a", "/a", false,
         "a delay does not end a run of names"},
        {"User-agent: *\nAllow: /a\nDisallow: /a/b", "/a/b", false, "the longest rule wins"},
        {"User-agent: *\nDisallow: /a\nAllow: /a", "/a", true, "and Allow wins a tie"},
        {"User-agent: *\nDisallow: /%7ea/é", "/~a/%c3%a9", false,
         "escapes are compared in one spelling"},
        {"User-agent: *\nDisallow: /a%2Fb", "/a/b", true, "but an escaped slash is no slash"},
        {"User-agent: *\nDisallow: /a%2A%24", "/a*$", false, "an escaped star is a star"},
        {"User-agent: *\nDisallow: /*?x=", "/a?x=1", false, "the query counts"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        ok(allows(cases[i].text, cases[i].path) == cases[i].allowed, cases[i].what);
    for_all(20000, rules_match_as_globs, "stars and dollars match as a shell's patterns do");
    for_all(3000, noise_leaves_the_file_itself,
            "noise gives a sane delay, and never forbids robots.txt");
    return tap_done();
}
