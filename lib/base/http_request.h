/* The head of an HTTP/1.x request, from a client or a guest. What two readers could take in two
 * ways is refused. */
#pragma once

#include "base/strings.h"

/* Zeroed, it is empty. */
struct http_request {
    char *method, *target;
    int minor_version;
    struct strings names, values; /* of the headers, in order */
    size_t body_length;           /* by Content-Length, or 0 */
};

#define AUTO_HTTP_REQUEST __attribute__((cleanup(http_request_free)))

/* `head` is from http_take_head(). Fails with ERROR_INPUT. Free the request even then. */
int http_request_parse(struct http_request *request, const char *head);
void http_request_free(struct http_request *request);

/* The first header of this name, in any case of letters, or NULL. */
const char *http_request_header(const struct http_request *request, const char *name);

/* Whether the client holds its body back until it has had HTTP_CONTINUE. */
bool http_request_awaits_continue(const struct http_request *request);

#define HTTP_CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"
