#include "lease/access.h"

#include "base/file.h"
#include "base/tcp.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/url.h"

#include <arpa/inet.h>
#include <ctype.h>

#define BLANKS " \t\r\n"

static char *load_token(const char *path)
{
    const char *given = getenv("FCVM_TOKEN");
    AUTO_BUF struct buf text = {0};

    if (path && file_read(AT_FDCWD, path, 4 * KIB, &text) < 0) {
        error_prefix("--token-file");
        error_recode(ERROR_USAGE);
        return NULL;
    }
    if (!path && given)
        buf_add_text(&text, given);
    unsetenv("FCVM_TOKEN");
    const char *start = text_file_skip_blanks(buf_text(&text));
    size_t length = 0;
    while (isgraph((unsigned char)start[length]))
        length++;
    size_t end = (size_t)(start - buf_text(&text)) + length + strspn(start + length, BLANKS);
    if (end < text.length)
        error_set(ERROR_USAGE, "the token must be one word of printable ASCII");
    else if (!length)
        error_set(ERROR_USAGE,
                  "a token is needed: set $FCVM_TOKEN, or use --token-file or --tokens; "
                  "openssl rand -hex 16 makes one");
    else
        return xstrndup(start, length);
    return NULL;
}

int access_open(struct access *access, const char *token_file, const char *tokens_file)
{
    bool has_operator = token_file || !tokens_file || *(getenv("FCVM_TOKEN") ?: "");
    char *token = has_operator ? load_token(token_file) : NULL;

    return has_operator && !token ? -1 : accounts_open(&access->accounts, token, tokens_file);
}

int access_check_token(struct connection *connection, struct access *access)
{
    const char *header = http_request_header(&connection->request, "Authorization");
    const char *given = header && !strncasecmp(header, "Bearer ", strlen("Bearer "))
                            ? header + strlen("Bearer ")
                            : json_string(connection->query, "token", "");

    connection->waiter.account = accounts_with_token(&access->accounts, given);
    return connection->waiter.account
               ? 0
               : fail(ERROR_DENIED, "the token is missing or wrong; send it as "
                                    "?token=... or Authorization: Bearer ...");
}

static bool is_listed(const struct strings *list, const char *text)
{
    STRINGS_EACH (each, *list)
        if (!strcasecmp(each, text))
            return true;
    return false;
}

/* An IP address and localhost are always accepted, since DNS rebinding cannot fake them. */
static bool is_ours(const char *origin, const struct access *access)
{
    AUTO_URL struct url parts = {0};
    struct in6_addr address;

    if (url_parse(origin, &parts) < 0 || *parts.user || *parts.password || *parts.rest)
        return false;
    return inet_pton(AF_INET, parts.host, &address) == 1 ||
           inet_pton(AF_INET6, parts.host, &address) == 1 || !strcasecmp(parts.host, "localhost") ||
           is_listed(&access->hosts, parts.host);
}

int access_check_origin(const struct connection *connection, const struct access *access)
{
    const char *host = http_request_header(&connection->request, "Host");
    const char *origin = http_request_header(&connection->request, "Origin");
    AUTO_FREE char *own = xformat("http://%s", host ? host : "");

    if (!is_ours(own, access))
        return fail(ERROR_DENIED,
                    "the Host header is not an address, localhost or a name given with --host");
    if (origin && strcmp(origin, own) != 0 && !is_listed(&access->origins, origin))
        return fail(ERROR_DENIED, "requests from this Origin are refused; --origin allows one");
    return 0;
}

/* A reverse proxy on this host is a local peer too. Its added headers, or its Host, reveal it. */
bool access_is_local(const struct connection *connection)
{
    static const char *const of_proxies[] = {"Forwarded",         "Via",
                                             "X-Forwarded-For",   "X-Forwarded-Host",
                                             "X-Forwarded-Proto", "X-Real-IP"};
    AUTO_FREE char *asked =
        xformat("ws://%s", http_request_header(&connection->request, "Host") ?: "");
    AUTO_URL struct url parts = {0};

    for (size_t i = 0; i < COUNT(of_proxies); i++)
        if (http_request_header(&connection->request, of_proxies[i]))
            return false;
    return url_parse(asked, &parts) == 0 && tcp_is_local_to(connection->fd, parts.host, parts.port);
}
