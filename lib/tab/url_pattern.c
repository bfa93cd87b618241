#include "tab/url_pattern.h"

#include "base/buf.h"

#include <fnmatch.h>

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
