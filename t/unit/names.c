#include "base/text.h"
#include "shot/file_names.h"
#include "tap.h"

static char *stem_of(const char *url)
{
    AUTO_JSON cJSON *request = json_make("{'url':%s}", url);
    return file_name_stem(request);
}

static void begins(const char *url, const char *wanted)
{
    AUTO_FREE char *stem = stem_of(url);

    stem[strlen(stem) - 16] = '\0';
    is(stem, wanted, url);
}

static bool any_two_urls_get_safe_distinct_names(void)
{
    static const char *const pieces[] = {
        "/", "..", ".", "%2F", "%00", "%0A",    "%ff",          "?",         "a",
        "A", "-",  " ", "$(",  "😀",   "\u200f", "日本語日本語", "0123456789"};
    AUTO_BUF struct buf url = {0};

    buf_add_text(&url, "https://");
    add_noise(&url, pieces, 80);
    AUTO_FREE char *stem = stem_of(url.data);
    buf_add_text(&url, pieces[pick(COUNT(pieces))]);
    AUTO_FREE char *other = stem_of(url.data);
    return strcasecmp(stem, other) != 0 && strlen(stem) <= 120 && utf8_valid(stem, strlen(stem)) &&
           !strchr(".-", *stem) && !strpbrk(stem, "/\n $(?%") && !strstr(stem, "..") &&
           !strstr(stem, "\u200f");
}

int main(void)
{
    AUTO_FREE char *stem = stem_of("https://example.com/");
    AUTO_JSON cJSON *dark = json_make("{'url':'https://example.com/','options':{'dark':true}}");
    AUTO_FREE char *dark_stem = file_name_stem(dark);

    /* printf https://example.com/ | sha256sum */
    is(stem, "example.com-0f115db062b7c0dd", "a name never changes");
    ok(strcmp(stem, dark_stem) != 0, "a request's own options tell it apart");
    begins("http://ann:pw@a.example:81/x/../y.html?q=1", "a.example-81-x-y.html-q-1-");
    begins("https://ja.example/%E6%97%A5%E6%9C%AC", "ja.example-日本-");
    begins("file:///home/ann/page.html", "page.html-");
    begins("data:text/html,anything", "data-");
    for_all(5000, any_two_urls_get_safe_distinct_names, "any two URLs get safe, distinct names");
    return tap_done();
}
