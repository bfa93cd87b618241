#include "cdp/endpoint.h"

#include "base/http.h"
#include "base/json.h"
#include "base/tcp.h"
#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"

enum { VERSION_MAX = 64 * KIB };

static cJSON *ask_version(int fd, const char *authority, double deadline)
{
    AUTO_FREE char *request = xformat("GET /json/version HTTP/1.1\r\nHost: %s\r\n\r\n", authority);
    AUTO_BUF struct buf body = {0};

    if (write_all(fd, request, strlen(request), deadline) < 0)
        return NULL;
    AUTO_FREE char *head = http_read_head(fd, &body, deadline);
    if (!head ||
        (http_status(head) == 200 && http_read_body(fd, head, VERSION_MAX, &body, deadline) < 0))
        return NULL;
    cJSON *version = json_parse(body.data, body.length);
    return version ? version : cJSON_CreateNull();
}

int endpoint_check(const char *address)
{
    if (!starts_with(address, "ws://") && !starts_with(address, "http://"))
        return fail(ERROR_USAGE, "--cdp takes ws://HOST:PORT/PATH or http://HOST:PORT");
    return 0;
}

char *endpoint_find(const char *address, double deadline)
{
    AUTO_URL struct url given = {0};
    AUTO_URL struct url named = {0};

    if (!starts_with(address, "http://"))
        return xstrdup(address);
    if (url_parse(address, &given) < 0)
        return NULL;
    address += strlen("http://");
    AUTO_FREE char *authority = xstrndup(address, strlen(address) - strlen(given.rest));
    AUTO_CLOSE int fd = tcp_connect(given.host, *given.port ? given.port : "80", deadline);
    AUTO_JSON cJSON *version = fd < 0 ? NULL : ask_version(fd, authority, deadline);
    if (!version)
        return NULL;
    if (url_parse(json_string(version, "webSocketDebuggerUrl", ""), &named) < 0) {
        error_set(ERROR_PROTOCOL, "%s is not a Chromium debugging port", authority);
        return NULL;
    }

    /* Only the path is taken: behind a forwarded port, the browser does not know its address. */
    return xformat("ws://%s%s", authority, named.rest);
}
