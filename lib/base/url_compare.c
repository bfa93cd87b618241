#include "base/url_compare.h"

#include "base/text.h"
#include "base/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <idn2.h>
#include <uriparser/Uri.h>

static void lower(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

/* The second try is for names that browsers take and IDNA 2008 does not, as of emoji. */
static char *in_ascii(const char *name)
{
    char *ascii = NULL;

    if (idn2_to_ascii_8z(name, &ascii, IDN2_NONTRANSITIONAL) != IDN2_OK)
        idn2_to_ascii_8z(name, &ascii, IDN2_TRANSITIONAL);
    return ascii;
}

static bool is_ascii(const char *text)
{
    while (*text && isascii(*text))
        text++;
    return !*text;
}

static char *spell_host(const char *written)
{
    AUTO_BUF struct buf name = {0};
    char text[INET6_ADDRSTRLEN];
    struct in6_addr v6;
    struct in_addr v4;

    if (strchr(written, ':'))
        return inet_pton(AF_INET6, written, &v6) == 1
                   ? xformat("[%s]", inet_ntop(AF_INET6, &v6, text, sizeof text))
                   : NULL;
    percent_decode(written, strlen(written), &name);
    AUTO_FREE char *host = is_ascii(name.data) ? xstrdup(name.data) : in_ascii(name.data);
    if (!host || !*host || strlen(name.data) != name.length ||
        strpbrk(host, " \t\r\n#%/:<>?@[\\]^|"))
        return NULL;
    lower(host);
    AUTO_FREE char *undotted = xstrndup(host, strlen(host) - ends_with(host, "."));
    return inet_aton(undotted, &v4) ? xstrdup(inet_ntop(AF_INET, &v4, text, sizeof text))
                                    : TAKE(host);
}

static char *spell_origin(struct url *parts)
{
    lower(parts->scheme);
    bool secure = !strcmp(parts->scheme, "https") || !strcmp(parts->scheme, "wss");
    bool known = secure || !strcmp(parts->scheme, "http") || !strcmp(parts->scheme, "ws");
    AUTO_FREE char *host = known ? spell_host(parts->host) : NULL;
    long port = strtol(parts->port, NULL, 10);

    if (!host)
        return NULL;
    return !*parts->port || port == (secure ? 443 : 80)
               ? xformat("%s://%s", parts->scheme, host)
               : xformat("%s://%s:%ld", parts->scheme, host, port);
}

/* Browsers take what RFC 3986 forbids, and escape an apostrophe in some places. */
static void add_escaped(struct buf *into, const char *rest)
{
    const char *path_end = rest + strcspn(rest, "?#"), *fragment = strchr(rest, '#');
    const char *end = rest + strlen(rest);

    while (end > rest && end[-1] == ' ')
        end--;
    buf_add_text(into, *rest == '/' || *rest == '\\' ? "" : "/");
    for (const char *at = rest; at < end; at++) {
        unsigned char byte = *at == '\\' && at < path_end ? '/' : (unsigned char)*at;
        bool is_escape =
            byte == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        if (isalnum(byte) || strchr("-._~!$&()*+,;=:@/?", byte) || is_escape || at == fragment)
            buf_add(into, &byte, 1);
        else
            buf_printf(into, "%%%02X", byte);
    }
}

char *url_canonical(const char *text)
{
    static const char stand_in[] = "http://h";
    AUTO_URL struct url parts = {0};
    AUTO_FREE char *origin = url_parse(text, &parts) < 0 ? NULL : spell_origin(&parts);
    AUTO_BUF struct buf spelled = {0};
    UriUriA uri;

    if (!origin)
        return NULL;
    buf_add_text(&spelled, stand_in);
    add_escaped(&spelled, parts.rest);
    if (uriParseSingleUriA(&uri, spelled.data, NULL) != URI_SUCCESS)
        return NULL;
    AUTO_FREE char *normal = xalloc(spelled.length + 2);
    bool written = uriNormalizeSyntaxA(&uri) == URI_SUCCESS &&
                   uriToStringA(normal, &uri, (int)spelled.length + 2, NULL) == URI_SUCCESS;
    uriFreeUriMembersA(&uri);
    const char *rest = normal + strlen(stand_in);
    return written ? xformat("%s%s%s", origin, *rest == '/' ? "" : "/", rest) : NULL;
}

char *url_origin(const char *text)
{
    AUTO_URL struct url parts = {0};
    return url_parse(text, &parts) < 0 ? NULL : spell_origin(&parts);
}

char *url_host(const char *text)
{
    AUTO_URL struct url parts = {0};
    AUTO_FREE char *origin = url_parse(text, &parts) < 0 ? NULL : spell_origin(&parts);
    return origin ? spell_host(parts.host) : NULL;
}
