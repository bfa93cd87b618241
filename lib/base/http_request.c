#include "base/http_request.h"

#include "base/http.h"
#include "base/text.h"

#include <ctype.h>

enum { LENGTH_DIGITS_MAX = 18 };

/* Returns the next line, or NULL. A folded line is no header. */
static const char *read_header(struct http_request *request, const char *line)
{
    size_t name = strspn(line, HTTP_TOKEN);

    if (!name || line[name] != ':')
        return NULL;
    const char *value = line + name + 1 + strspn(line + name + 1, " \t"), *end = value;
    while (*end == '\t' || !iscntrl((unsigned char)*end))
        end++;
    size_t length = (size_t)(end - value);
    while (length && isblank((unsigned char)value[length - 1]))
        length--;
    strings_add(&request->names, xstrndup(line, name));
    strings_add(&request->values, xstrndup(value, length));
    return starts_with(end, "\r\n") ? end + 2 : NULL;
}

static int read_length(struct http_request *request)
{
    bool seen = false;

    for (size_t i = 0; i < request->names.count; i++) {
        const char *value = request->values.item[i];
        size_t digits = strspn(value, "0123456789");
        if (strcasecmp(request->names.item[i], "Content-Length") != 0)
            continue;
        if (!digits || value[digits] || digits > LENGTH_DIGITS_MAX)
            return fail(ERROR_INPUT, "Content-Length is not a number");
        if (seen || http_request_header(request, "Transfer-Encoding"))
            return fail(ERROR_INPUT, "the body's length is given twice");
        request->body_length = strtoull(value, NULL, 10);
        seen = true;
    }
    return 0;
}

int http_request_parse(struct http_request *request, const char *head)
{
    size_t method = strspn(head, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const char *target = head + method + (head[method] == ' '), *at = target;

    while (*at != ' ' && !iscntrl((unsigned char)*at))
        at++;
    *request =
        (struct http_request){xstrndup(head, method), xstrndup(target, (size_t)(at - target)),
                              starts_with(at, " HTTP/1.1\r\n")};
    bool known = request->minor_version || starts_with(at, " HTTP/1.0\r\n");
    at =
        known && method && head[method] == ' ' && at > target ? at + strlen(" HTTP/1.1\r\n") : NULL;
    while (at && strcmp(at, "\r\n") != 0)
        at = read_header(request, at);
    return at ? read_length(request) : fail(ERROR_INPUT, "this is not an HTTP/1.1 request");
}

void http_request_free(struct http_request *request)
{
    free(TAKE(request->method));
    free(TAKE(request->target));
    strings_free(&request->names);
    strings_free(&request->values);
}

const char *http_request_header(const struct http_request *request, const char *name)
{
    for (size_t i = 0; i < request->names.count; i++)
        if (!strcasecmp(request->names.item[i], name))
            return request->values.item[i];
    return NULL;
}

bool http_request_awaits_continue(const struct http_request *request)
{
    return request->minor_version &&
           !strcasecmp(http_request_header(request, "Expect") ?: "", "100-continue");
}
