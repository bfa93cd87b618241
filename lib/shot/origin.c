#include "shot/origin.h"

#include "base/scope.h"
#include "base/url.h"

#include <ctype.h>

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
