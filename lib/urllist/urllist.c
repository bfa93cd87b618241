#include "urllist/urllist.h"

#include "base/text.h"
#include "base/text_file.h"
#include "base/url.h"

#include <ctype.h>

/* "host:8080/" has a port, not a scheme. */
static bool has_scheme(const char *text)
{
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.");

    if (!length || text[length] != ':')
        return false;
    size_t digits = strspn(text + length + 1, "0123456789");
    return !digits || !strchr("/?#", text[length + 1 + digits]);
}

static char *with_scheme(const char *text)
{
    const char *host = text + 2 * starts_with(text, "//");
    AUTO_FREE char *authority = xstrndup(host, strcspn(host, "/?#"));

    return xformat("%s://%s", ends_with(authority, ":80") ? "http" : "https", host);
}

static int check_host(const struct url *url, bool scheme_given)
{
    for (const char *at = url->host; *at; at++)
        if ((unsigned char)*at < 0x80 && !isalnum(*at) && !strchr("-._:%", *at))
            return fail(ERROR_INPUT, "not an http(s) URL: a host name cannot contain \"%c\"", *at);
    bool looks_like_host = strpbrk(url->host, ".:") || strstr(url->host, "。") || *url->port ||
                           !strcmp(url->host, "localhost");
    if (url->host[0] == '.' || (!scheme_given && (!looks_like_host || *url->user)))
        return fail(ERROR_INPUT, "not an http(s) URL");
    return 0;
}

/* Whether it changed anything that lies before the URL's path. */
static bool restore_marks(const char *text, struct buf *into)
{
    static const char *const marks[][2] = {
        {"[.]", "."}, {"(.)", "."}, {"[dot]", "."}, {"[:]", ":"}, {"[://]", "://"}};
    bool changed = false, in_path = false;

    while (*text) {
        size_t i = 0;
        while (i < COUNT(marks) && strncasecmp(text, marks[i][0], strlen(marks[i][0])) != 0)
            i++;
        if (i < COUNT(marks)) {
            changed |= !in_path;
            buf_add_text(into, marks[i][1]);
            text += strlen(marks[i][0]);
            continue;
        }
        in_path |= strchr("/?#", *text) && !ends_with(buf_text(into), ":") &&
                   !ends_with(buf_text(into), ":/");
        buf_add(into, text++, 1);
    }
    return changed;
}

/* Analysts write <hxxp://a[.]example/> so that nobody follows it by accident. In a URL whose scheme
 * and host are plain, the same marks are part of the path. */
static char *refang(const char *text)
{
    size_t length = strlen(text);
    bool bracketed = length > 1 && *text == '<' && text[length - 1] == '>';
    AUTO_FREE char *inner = bracketed ? xstrndup(text + 1, length - 2) : xstrdup(text);
    AUTO_BUF struct buf restored = {0};
    bool marked = restore_marks(inner, &restored);
    const char *whole = buf_text(&restored);

    if (!strncasecmp(whole, "hxxp://", 7) || !strncasecmp(whole, "hxxps://", 8))
        return xformat("http%s", whole + 4);
    return marked ? buf_take(&restored) : TAKE(inner);
}

char *urllist_web_url(const char *given)
{
    AUTO_FREE char *text = refang(given);
    bool scheme_given = has_scheme(text);
    AUTO_FREE char *whole = scheme_given ? xstrdup(text) : with_scheme(text);
    AUTO_URL struct url url = {0};

    for (char *at = whole; *at != ':'; at++)
        *at = (char)tolower((unsigned char)*at);
    for (const char *at = whole; *at; at++) {
        if (iscntrl((unsigned char)*at)) {
            error_set(ERROR_INPUT, "a URL cannot contain a tab or another control character");
            return NULL;
        }
    }
    if ((!starts_with(whole, "http://") && !starts_with(whole, "https://")) ||
        (text[0] == '/' && text[1] != '/')) {
        error_set(ERROR_INPUT, "not an http(s) URL");
        return NULL;
    }
    return url_parse(whole, &url) < 0 || check_host(&url, scheme_given) < 0 ? NULL : TAKE(whole);
}

char *urllist_line(struct urllist *list, const char *text, size_t length)
{
    const char *trimmed = text;
    size_t size = length;

    lines_trim(&trimmed, &size);
    if (size > URLLIST_URL_MAX) {
        error_set(ERROR_INPUT, "a URL may be at most %d bytes long", URLLIST_URL_MAX);
        return NULL;
    }
    if (!utf8_valid(trimmed, size) || memchr(trimmed, 0, size)) {
        error_set(ERROR_INPUT, "not UTF-8 or UTF-16 text; save the list as UTF-8");
        return NULL;
    }

    /* Between columns, a leading tab is not padding. */
    AUTO_FREE char *row =
        list->csv.separator == '\t' ? xstrndup(text, length) : xstrndup(trimmed, size);
    AUTO_FREE char *cell = csv_cell(&list->csv, row);
    char *url = cell && *cell ? urllist_web_url(cell) : TAKE(cell);
    list->csv.begun |= url && *url;
    return url;
}
