#include "shot/origin.h"

#include "base/buf.h"
#include "base/url.h"

#include <ctype.h>
#include <fnmatch.h>

char *origin_of(const char *url)
{
    AUTO_URL struct url parts;

    if (url_parse(url, &parts) < 0)
        return NULL;
    bool v6 = strchr(parts.host, ':');
    long usual = strcasecmp(parts.scheme, "https") ? 80 : 443;
    char *origin = xformat("%s://%s%s%s:%ld", parts.scheme, v6 ? "[" : "", parts.host,
                           v6 ? "]" : "", *parts.port ? strtol(parts.port, NULL, 10) : usual);
    for (char *at = origin; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return origin;
}

bool pattern_matches(const char *pattern, const char *url)
{
    AUTO_FREE char *copy = xstrdup(pattern);

    for (char *rest = copy, *piece; url && (piece = strsep(&rest, "*"));) {
        url = strcasestr(url, piece);
        url = url ? url + strlen(piece) : NULL;
    }
    return url;
}

bool pattern_fits(const char *pattern, const char *url)
{
    const char *ends = strchr(pattern, '#') ? "" : strchr(pattern, '?') ? "#" : "?#";
    AUTO_FREE char *whole = xstrndup(url, strcspn(url, ends));
    const char *host = strstr(whole, "://") ? strstr(whole, "://") + 3 : whole;
    AUTO_BUF struct buf glob = {0};

    for (const char *at = pattern; *at; at++)
        buf_printf(&glob, "%s%c", strchr("?[\\", *at) ? "\\" : "", *at);
    return !fnmatch(buf_text(&glob), whole, 0) ||
           !fnmatch(buf_text(&glob), *pattern == '/' ? strchrnul(host, '/') : host, 0);
}
