#include "descriptor/input.h"
#include "base/text.h"
#include "descriptor/descriptor.h"
#include "tap.h"

#include <iconv.h>

/* Each request's URL, or "!" and its line, joined by spaces. It is fed in pieces of any size. */
static char *read_all(const char *bytes, size_t length, bool urls_only)
{
    struct input input = {.urls_only = urls_only};
    struct buf seen = {0};

    for (size_t at = 0, size; !input.lines.ended; at += size) {
        size = 1 + pick(9);
        size = MIN(size, length - at);
        lines_feed(&input.lines, bytes + at, size);
        input.lines.ended = !size;
        for (cJSON *request; (request = input_next(&input)); cJSON_Delete(request)) {
            buf_add_text(&seen, seen.length ? " " : "");
            if (json_get(request, "error"))
                buf_printf(&seen, "!%d", json_int(request, "line", 0));
            else
                buf_add_text(&seen, json_string(request, "url", "?"));
        }
    }
    input_free(&input);
    return buf_take(&seen);
}

static void reads(const char *text, const char *wanted, const char *what)
{
    AUTO_FREE char *got = read_all(text, strlen(text), false);
    is(got, wanted, what);
}

static void recode(struct buf *text, const char *encoding)
{
    iconv_t converter = iconv_open(encoding, "UTF-8");
    size_t left = text->length, room = 2 * left + 2;
    AUTO_FREE char *recoded = xalloc(room);
    char *from = text->data, *to = recoded;

    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    buf_free(text);
    buf_add(text, recoded, (size_t)(to - recoded));
}

static bool any_saved_list_reads_as_clean(void)
{
    static const char *const urls[] = {"a.example/x?y=1,2;3#z", "bücher.example/😀",
                                       "[::1]:8080/'q'"};
    static const char *const ends[] = {"\n", "\r\n", "\r"}, *const pads[] = {"", " ", "\t",
                                                                             "\u00a0"};
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    const char *end = ends[pick(3)], *quote = pick(2) ? "\"" : "";
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf wanted = {0};

    buf_printf(&text, "%s# list%s", pick(2) ? "\ufeff" : "", end);
    if (pick(2))
        buf_printf(&text, "%sWeb addresses%s%s", quote, quote, end);
    for (size_t left = 1 + pick(5); left--;) {
        const char *url = urls[pick(COUNT(urls))];
        buf_printf(&text, "%s%s%s%s%s%s%s%s", pick(4) ? "" : end, pads[pick(4)], quote,
                   pick(2) ? "https://" : "", url, quote, pads[pick(4)],
                   left || pick(2) ? end : "");
        buf_printf(&wanted, "%shttps://%s", wanted.length ? " " : "", url);
    }
    recode(&text, encodings[pick(3)]);
    AUTO_FREE char *got = read_all(text.data, text.length, pick(2));
    return !strcmp(got, wanted.data) || is(got, wanted.data, "a saved list");
}

static bool any_noise_gives_only_the_web(void)
{
    static const char *const pieces[] = {
        "\n", "\r",  "\"",          "'",    "{",  "}", "\"url\":", "file:", "http:",
        "//", "/",   "javascript:", "a.b",  ":",  "@", ",",        "\t",    " ",
        "#",  "url", "\xff",        "\xfe", "\\", "é", "[",        "1",     ""};
    struct input input = {.urls_only = true, .lines.ended = true};
    bool safe = true;

    add_noise(&input.lines.raw, pieces, 40);
    AUTO_FREE char *trusted = read_all(buf_text(&input.lines.raw), input.lines.raw.length, false);
    for (cJSON *request; (request = input_next(&input)); cJSON_Delete(request)) {
        const char *url = json_string(request, "url", NULL);
        safe &= url ? starts_with(url, "http://") || starts_with(url, "https://")
                    : json_int(request, "line", 0) > 0;
    }
    input_free(&input);
    return safe;
}

static bool any_sitemap_reads_as_its_list(void)
{
    static const char *const spellings[][2] = {
        {"https://a.example/?x=1&amp;y=&#50;", "https://a.example/?x=1&y=2"},
        {"<![CDATA[https://a.example/?x&y]]>", "https://a.example/?x&y"},
        {"\r\n\t http://bücher.example/ü\n", "http://bücher.example/ü"}};
    static const char *const extras[] = {"", "\n", "<lastmod>2020</lastmod>",
                                         "<!-- <loc>x</loc> -->",
                                         "<i:image><i:loc>https://i.example/</i:loc></i:image>"};
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf wanted = {0};

    buf_printf(&text, "%s%s<urlset>", pick(2) ? "\ufeff" : "\n ",
               pick(2) ? "<?xml version='1.0'?>\n" : "");
    for (size_t left = 1 + pick(5); left--;) {
        const char *const *url = spellings[pick(COUNT(spellings))];
        buf_printf(&text, "<url>%s<loc>%s</loc>%s</url>", extras[pick(COUNT(extras))], url[0],
                   extras[pick(COUNT(extras))]);
        buf_printf(&wanted, "%s%s", wanted.length ? " " : "", url[1]);
    }
    buf_add_text(&text, "</urlset>");
    size_t lost = pick(2) ? 0 : 1 + pick(strlen("</urlset>"));
    AUTO_FREE char *got = read_all(text.data, text.length - lost, true);
    if (lost)
        return starts_with(got, wanted.data) && starts_with(got + wanted.length, " !");
    return !strcmp(got, wanted.data) || is(got, wanted.data, "a sitemap");
}

static bool any_xml_noise_gives_only_the_web(void)
{
    static const char *const pieces[] = {"<url><loc>", "</loc></url>", "<url>",  "</urlset>",
                                         "&",          "&#0;",         "file:/", "a.b",
                                         "<!--",       "\xff",         "\n",     ""};
    AUTO_BUF struct buf text = {0};

    buf_add_text(&text, "<urlset><url><loc>");
    add_noise(&text, pieces, 12);
    AUTO_FREE char *got = read_all(text.data, text.length, true);
    return starts_with(got, "!") || starts_with(got, "https://");
}

static void check_identity(void)
{
    AUTO_JSON cJSON *asked =
        json_make("{'url':'http://u:p@a/','options':{'b':1,'a':2,'cookie':'k=v'}}");
    AUTO_JSON cJSON *other =
        json_make("{'url':'http://u:p@a/','options':{'b':1,'a':2,'cookie':'k=w'}}");
    AUTO_JSON cJSON *answered = json_copy(asked);

    setenv("FCVM_HOME", "/dev/null", true);
    descriptor_tag_secrets(answered);
    descriptor_redact(answered);
    json_set(answered, "options", json_make("{'a':2,'b':1}"));
    AUTO_FREE char *before = descriptor_identity(asked), *after = descriptor_identity(answered);
    AUTO_FREE char *theirs = descriptor_identity(other);
    is(before, after, "a request and its result have one identity");
    ok(strcmp(before, theirs) != 0 && !strstr(before, "k=v"),
       "which tells of its secrets only that they differ");
}

int main(void)
{
    reads("HTTP://A.example/B\n//b.example\nlocalhost:80",
          "http://A.example/B https://b.example http://localhost:80", "schemes");
    reads(
        "hxxp://a[.]example/x[.]y\n<https://b.example/>\nHXXPS[://]c(.)example[:]81\nd[dot]example",
        "http://a.example/x.y https://b.example/ https://c.example:81 https://d.example",
        "links as analysts write them");
    reads("https://a.example/?q=[.]", "https://a.example/?q=[.]",
          "a plain URL's path is left alone");
    reads("not a url\na.example", "!1 https://a.example", "a bad first line is not a header");
    reads("a.example\nurl\n", "https://a.example !2", "nor is a later line");
    reads("My links\n\nurl\na.example", "https://a.example", "a title above the header");
    reads("Links,,\nQ3 audit: example.com,,\nNo.,Note,URL\n1,x,a.example", "https://a.example",
          "titles in a row of cells");
    reads("url\nbad row\n", "!2", "a bad row below the header is no title");
    reads("\"Page\nURL\",Note\r\na.example,\"one\r\n\r\n# "
          "two\n{\"\"3\"\"}\"\r\n\"b.example\n\",x\n,y",
          "https://a.example https://b.example !9", "line breaks in quoted cells");
    reads("Note,URL\n\"open,a.example\nx,b.example\n\"y\",c.example\n\"z,d.example\nx,e.example",
          "!2 https://b.example https://c.example !5 https://e.example",
          "a quote that is not closed costs one row");
    reads("<urlset></urlset>", "!1", "a sitemap that lists nothing");
    reads("sep=,\nurl,,\n\"a.example/?x,y\",,\nb.example/,,\n,,\n",
          "https://a.example/?x,y https://b.example/", "empty columns");
    reads("Site\tURL\n\ta.example\nb.example\t\n", "https://a.example !3", "the URL's column");
    reads("https://a.example/ https://b.example/\n\"a.example\",x\n\"a.example\n", "!1 !2 !3",
          "ambiguous rows");
    reads("ann@a.example\nhttps://a.example:99999\nhttps://\ncaf\xe9.example", "!1 !2 !3 !4",
          "near misses");
    reads("{\n  \"url\": \"a}\\\"\",\n\n  \"x\": {}\n}\nb.example", "a}\" https://b.example",
          "braces in strings");
    reads("{\"url\":1,\n  https://b.example\n{\"url\":\"c\"}", "!1 https://b.example c",
          "an open object swallows nothing");
    check_identity();
    for_all(2000, any_saved_list_reads_as_clean, "any way of saving a list reads as the clean one");
    for_all(5000, any_noise_gives_only_the_web,
            "a stranger's noise gives web URLs and numbered errors only");
    for_all(2000, any_sitemap_reads_as_its_list,
            "a sitemap gives its pages, and says if it is cut");
    for_all(3000, any_xml_noise_gives_only_the_web, "and noise in one gives web URLs or errors");
    return tap_done();
}
