#include "base/url.h"
#include "base/text.h"
#include "base/url_compare.h"
#include "tab/url_pattern.h"
#include "tap.h"

static void splits(const char *text, const char *wanted)
{
    AUTO_URL struct url url;
    AUTO_FREE char *got = url_parse(text, &url) < 0
                              ? NULL
                              : xformat("%s|%s|%s|%s|%s|%s", url.scheme, url.user, url.password,
                                        url.host, url.port, url.rest);
    is(got, wanted, text);
}

static void has_origin(const char *url, const char *wanted)
{
    AUTO_FREE char *got = url_origin(url);
    is(got, wanted, url);
}

static bool any_url_loses_only_its_password(void)
{
    static const char *const pieces[] = {":", "@", "/", "?", "#", "\\", "[", "]", "a", "b", "1"};
    AUTO_BUF struct buf text = {0};
    AUTO_URL struct url before;
    AUTO_URL struct url after;

    buf_add_text(&text, "http://");
    add_noise(&text, pieces, 12);
    AUTO_FREE char *clean = url_without_password(text.data);
    int parsed = url_parse(text.data, &before);
    if (parsed != url_parse(clean, &after))
        return false;
    return parsed < 0 || (!*after.password && !strcmp(before.user, after.user) &&
                          !strcmp(before.host, after.host) && !strcmp(before.port, after.port) &&
                          !strcmp(before.rest, after.rest));
}

int main(void)
{
    splits("https://u:p:q@r@h:1/a@b?c", "https|u|p:q@r|h|1|/a@b?c");
    splits("ws://[::1]:9222", "ws|||::1|9222|");
    splits("http://h\\@other/", "http|||h||\\@other/");
    splits("http://h:65536/", NULL);
    splits("http://[::1/", NULL);
    splits("http:///path", NULL);
    has_origin("HTTPS://u@A.example/x", "https://a.example");
    has_origin("http://[::1]:080#x", "http://[::1]");
    has_origin("data:text/html,http://a.example", NULL);
    ok(pattern_matches("ads.*/X?y", "https://ads.example/a/x?y=1"), "a pattern matches anywhere");
    ok(!pattern_matches("b*a", "https://ab/") && !pattern_matches("a?c", "abc"),
       "in order, and only * is special");
    for_all(20000, any_url_loses_only_its_password, "removing a password changes nothing else");
    return tap_done();
}
