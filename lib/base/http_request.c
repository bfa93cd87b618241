#include "base/http_request.h"

#include "base/scope.h"

#include <http_parser.h>
#include <limits.h>

enum { STOP_AFTER_HEAD = 2 };

static int append(char **text, const char *bytes, size_t length)
{
    char *longer = xformat("%s%.*s", *text ? *text : "", (int)length, bytes);

    free(*text);
    *text = longer;
    return 0;
}

static int on_target(http_parser *parser, const char *bytes, size_t length)
{
    return append(&((struct http_request *)parser->data)->target, bytes, length);
}

/* The head is given whole, so a name comes in one piece. A folded value comes in several. */
static int on_name(http_parser *parser, const char *bytes, size_t length)
{
    struct http_request *request = parser->data;

    strings_add(&request->names, xstrndup(bytes, length));
    strings_add(&request->values, xstrdup(""));
    return 0;
}

static int on_value(http_parser *parser, const char *bytes, size_t length)
{
    struct strings *values = &((struct http_request *)parser->data)->values;

    while (length && strchr(" \t", bytes[length - 1]))
        length--;
    if (!values->count || memchr(bytes, '\r', length) || memchr(bytes, '\n', length))
        return -1;
    return append(&values->item[values->count - 1], bytes, length);
}

static int on_end_of_head(http_parser *parser)
{
    struct http_request *request = parser->data;

    request->minor_version = parser->http_minor;
    request->body_length = parser->content_length == ULLONG_MAX ? 0 : parser->content_length;
    return STOP_AFTER_HEAD;
}

int http_request_parse(struct http_request *request, const char *head)
{
    static const http_parser_settings calls = {.on_url = on_target,
                                               .on_header_field = on_name,
                                               .on_header_value = on_value,
                                               .on_headers_complete = on_end_of_head};
    size_t length = strspn(head, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const char *rest = head + length;
    http_parser parser;

    /* The library knows only a fixed list of methods, so it is shown one that reads the same. */
    *request = (struct http_request){xstrndup(head, length)};
    const char *shown = strcmp(request->method, "CONNECT") ? "GET" : "CONNECT";
    http_parser_init(&parser, HTTP_REQUEST);
    parser.data = request;
    http_parser_execute(&parser, &calls, shown, strlen(shown));
    size_t taken = http_parser_execute(&parser, &calls, rest, strlen(rest));
    if (parser.http_errno == HPE_INVALID_CONTENT_LENGTH)
        return fail(ERROR_INPUT, "Content-Length is not a number");
    if (!length || parser.http_errno || rest[taken] || !parser.upgrade || parser.http_major != 1)
        return fail(ERROR_INPUT, "this is not an HTTP/1.1 request");
    return 0;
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
