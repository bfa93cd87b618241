#include "shot/settings.h"

#include "base/text.h"
#include "shot/format.h"
#include "shot/secrets.h"

enum { VIEWPORT_MAX = 8192, CLIP_MAX = 10000000 };

const struct option_spec settings_options[] = {
    {"format", 'f', OPTION_LIST, "LIST",
     "of jpeg (default), png, webp, pdf, html, text, links, har, mhtml"},
    {"quality", 0, OPTION_INTEGER, "N", "of JPEG and WebP (default 80)", 1, 100},
    {"thumbnail", 0, OPTION_INTEGER, "WIDTH", "also write a small JPEG", 16, 2048},
    {"paper", 0, OPTION_CHOICE, "a4|letter", "of a PDF, unless the page names a size (default a4)"},
    {"name", 0, OPTION_TEXT, "NAME", "name the files NAME.EXT, not after the URL"},
    {"viewport", 0, OPTION_TEXT, "WxH", "in CSS pixels (default 1280x800)"},
    {"scale", 0, OPTION_NUMBER, "N", "picture pixels for each CSS pixel (default 1)", 0.25, 4},
    {"mobile", 0, OPTION_FLAG, NULL, "be a phone: 390x844 at scale 2, with touch"},
    {"dark", 0, OPTION_FLAG, NULL, "prefer a dark colour scheme"},
    {"full-page", 0, OPTION_FLAG, NULL, "capture the whole page, lazy images too"},
    {"selector", 0, OPTION_TEXT, "CSS", "capture the first element that matches"},
    {"clip", 0, OPTION_TEXT, "X,Y,W,H", "capture this rectangle of the page"},
    {"max-height", 0, OPTION_INTEGER, "N", "cut a picture at N CSS pixels (default 32768)", 1,
     65500},
    {"wait", 0, OPTION_CHOICE, "load|dom|idle", "the event to wait for (default load)"},
    {"wait-selector", 0, OPTION_TEXT, "CSS", "then wait until an element matches"},
    {"wait-expr", 0, OPTION_TEXT, "EXPR", "then wait until an expression is true"},
    {"scroll", 0, OPTION_FLAG, NULL, "then scroll down and back, to wake lazy content"},
    {"delay", 0, OPTION_DURATION, "TIME", "then wait this long", 0, 3600},
    {"timeout", 0, OPTION_DURATION, "TIME", "for each request (default 30s; emulated, 180s)", 0.001,
     86400},
    {"best-effort", 0, OPTION_FLAG, NULL, "at the timeout, capture what is there"},
    {"fail", 0, OPTION_FLAG, NULL, "make an HTTP status of 400 or more a failure"},
    {"script-before", 0, OPTION_TEXT, "JS", "run before the scripts of each document"},
    {"script-after", 0, OPTION_TEXT, "JS", "run once, after the --wait event"},
    {"eval", 0, OPTION_TEXT, "EXPR", "put its awaited value in shot.eval"},
    {"header", 'H', OPTION_LIST, "'NAME: VALUE'", "send a header to the page's origin"},
    {"header-file", 0, OPTION_LIST, "FILE", "the same, one header a line"},
    {"auth", 0, OPTION_TEXT, "USER:PASSWORD", "answer the origin's HTTP challenge"},
    {"auth-file", 0, OPTION_TEXT, "FILE", "the same, from a file"},
    {"secret-origin", 0, OPTION_LIST, "ORIGIN", "send headers, --auth and --cookie only there"},
    {"cookie", 0, OPTION_LIST, "NAME=VALUE", "set a cookie for the page's host"},
    {"cookies", 0, OPTION_LIST, "FILE", "load a cookies.txt or a Playwright storage state"},
    {"user-agent", 0, OPTION_TEXT, "TEXT", "the browser's name for itself"},
    {"locale", 0, OPTION_TEXT, "TAG", "its language, such as de-CH"},
    {"timezone", 0, OPTION_TEXT, "ZONE", "its time zone, such as Asia/Tokyo"},
    {"block", 0, OPTION_LIST, "PATTERN", "block URLs that contain it; * is any text"},
    {"block-type", 0, OPTION_LIST, "LIST", "of image, font, media, script, stylesheet, xhr, frame"},
    {"insecure", 'k', OPTION_FLAG, NULL, "accept any certificate"},
    {0}};

/* Reads `count` whole numbers from 0 to `most`, with one of `separators` between each two. */
static bool read_numbers(const char *text, const char *separators, long most, long *numbers,
                         int count)
{
    for (int i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtol(text, &end, 10);
        if (end == text || numbers[i] < 0 || numbers[i] > most ||
            (i + 1 < count ? !*end || !strchr(separators, *end) : *end))
            return false;
        text = end + 1;
    }
    return true;
}

/* Of width 0 if it is malformed. */
struct screen settings_screen(const cJSON *settings)
{
    bool mobile = json_true(settings, "mobile");
    const char *text = json_string(settings, "viewport", mobile ? "390x844" : "1280x800");
    long size[2];

    if (!read_numbers(text, "xX,", VIEWPORT_MAX, size, 2) || !size[1])
        return (struct screen){0};
    return (struct screen){(int)size[0], (int)size[1], json_number(settings, "scale", 1 + mobile)};
}

bool settings_clip(const cJSON *settings, struct region *clip)
{
    long n[4];

    if (!read_numbers(json_string(settings, "clip", ""), ",", CLIP_MAX, n, 4) || !n[2] || !n[3])
        return false;
    *clip = (struct region){(double)n[0], (double)n[1], (double)n[2], (double)n[3]};
    return true;
}

/* Turns our words for kinds of request into the browser's. */
static int expand_types(cJSON *settings)
{
    AUTO_JSON cJSON *given = cJSON_DetachItemFromObjectCaseSensitive(settings, "block_type");
    const cJSON *words;

    cJSON_ArrayForEach (words, given) {
        for (char *rest = words->valuestring, *word; (word = strsep(&rest, ","));) {
            word += strspn(word, " ");
            AUTO_FREE char *marked = xformat(",%s,", word);
            if (!strcasestr(",image,font,media,script,stylesheet,xhr,frame,", marked))
                return fail(ERROR_USAGE,
                            "--block-type takes image, font, media, script, stylesheet, "
                            "xhr or frame, not \"%s\"",
                            word);
            json_append(settings, "block_type", cJSON_CreateString(word));
            if (!strcasecmp(word, "xhr"))
                json_append(settings, "block_type", cJSON_CreateString("fetch"));
        }
    }
    return 0;
}

static int check(const cJSON *settings)
{
    struct screen screen = settings_screen(settings);
    const char *name = json_string(settings, "name", "x");
    const char *locale = json_string(settings, "locale", "en");
    const cJSON *pattern;
    struct region clip;

    if (!screen.width || MAX(screen.width, screen.height) * screen.scale > VIEWPORT_MAX)
        return fail(ERROR_USAGE, "--viewport takes WIDTHxHEIGHT, each from 1 to %d once scaled",
                    VIEWPORT_MAX);
    if (json_get(settings, "clip") && !settings_clip(settings, &clip))
        return fail(ERROR_USAGE, "--clip takes X,Y,WIDTH,HEIGHT in whole CSS pixels");
    if (json_true(settings, "full_page") + !!json_get(settings, "selector") +
            !!json_get(settings, "clip") >
        1)
        return fail(ERROR_USAGE, "only one of --full-page, --selector and --clip can be used");
    if (!*name || *name == '.' || strchr(name, '/') || strlen(name) > 200)
        return fail(ERROR_USAGE, "--name takes up to 200 bytes, with no slash and no leading dot");
    if (!*locale ||
        locale[strspn(locale, "-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")])
        return fail(ERROR_USAGE, "--locale takes a language tag such as de or de-CH, not \"%s\"",
                    locale);
    cJSON_ArrayForEach (pattern, json_get(settings, "block"))
        if (!*pattern->valuestring)
            return fail(ERROR_USAGE, "--block takes a pattern; * matches everything");
    return format_set(settings) < 0 ? -1 : 0;
}

/* Lists add up, except that formats are replaced; and a request's own region wins. */
static void overlay(cJSON *settings, const cJSON *own)
{
    const cJSON *member, *item;

    if (json_true(own, "full_page") || json_get(own, "selector") || json_get(own, "clip")) {
        json_remove(settings, "full_page");
        json_remove(settings, "selector");
        json_remove(settings, "clip");
    }
    cJSON_ArrayForEach (member, own) {
        if (!cJSON_IsArray(member) || !strcmp(member->string, "format"))
            json_set(settings, member->string, json_copy(member));
        else
            cJSON_ArrayForEach (item, member)
                json_append(settings, member->string, json_copy(item));
    }
}

cJSON *settings_make(const cJSON *base, const cJSON *given)
{
    AUTO_JSON cJSON *settings = base ? json_copy(base) : cJSON_CreateObject();
    AUTO_JSON cJSON *own = cJSON_CreateObject();

    if (options_apply(settings_options, given, own) < 0 || expand_types(own) < 0 ||
        secrets_load(own) < 0)
        return NULL;
    overlay(settings, own);
    return check(settings) < 0 ? NULL : TAKE(settings);
}
