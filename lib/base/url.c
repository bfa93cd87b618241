#include "base/url.h"

#include "base/scope.h"

#define AUTHORITY_END "/?#\\"

static char *between(const char *start, const char *end)
{
    return xstrndup(start, start < end ? (size_t)(end - start) : 0);
}

static const char *find(const char *start, const char *end, char byte)
{
    const char *found = memchr(start, byte, (size_t)(end - start));
    return found ? found : end;
}

int url_parse(const char *text, struct url *url)
{
    const char *start = text + strcspn(text, ":" AUTHORITY_END);

    *url = (struct url){0};
    if (strncmp(start, "://", 3) != 0)
        return fail(ERROR_INPUT, "not a URL");
    url->scheme = between(text, start);
    start += 3;
    const char *end = start + strcspn(start, AUTHORITY_END);
    const char *at = memrchr(start, '@', (size_t)(end - start));
    const char *colon = at ? find(start, at, ':') : start;
    url->user = between(start, colon);
    url->password = at ? between(colon + 1, at) : xstrdup("");
    url->rest = xstrdup(end);

    start = at ? at + 1 : start;
    bool bracketed = *start == '[';
    const char *host_end = find(start, end, bracketed ? ']' : ':');
    if (bracketed && (host_end == end || (host_end + 1 < end && host_end[1] != ':')))
        return fail(ERROR_INPUT, "the URL's IPv6 address is malformed");
    url->host = between(start + bracketed, host_end);
    url->port = host_end < end ? between(host_end + bracketed + 1, end) : xstrdup("");
    if (!*url->host)
        return fail(ERROR_INPUT, "the URL has no host");
    if (url->port[strspn(url->port, "0123456789")] || strtol(url->port, NULL, 10) > 65535)
        return fail(ERROR_INPUT, "the URL's port is not a number up to 65535");
    return 0;
}

void url_free(struct url *url)
{
    char *parts[] = {url->scheme, url->user, url->password, url->host, url->port, url->rest};

    for (size_t i = 0; i < COUNT(parts); i++)
        free(parts[i]);
    *url = (struct url){0};
}

char *url_without_password(const char *text)
{
    const char *slashes = strstr(text, "://");
    const char *start = slashes ? slashes + 3 : text;
    const char *at = memrchr(start, '@', strcspn(start, AUTHORITY_END));

    if (!at)
        return xstrdup(text);
    return xformat("%.*s%s", (int)(find(start, at, ':') - text), text, at);
}
