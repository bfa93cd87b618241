/* Finding the head of an HTTP message, and reading responses. For requests, see http_request.h. */
#pragma once

#include "base/buf.h"

/* What a header's name is made of. */
#define HTTP_TOKEN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"

enum { HTTP_HEAD_MAX = 16 * KIB };

/*
 * Moves a whole head from the front of `in` to *head, which the caller frees, and returns 1.
 * Returns 0 if more must be read first, and fails if it is too long or holds a NUL.
 */
int http_take_head(struct buf *in, char **head);

/* Reads until there is a head. What came after it stays in `in`. */
char *http_read_head(int fd, struct buf *in, double deadline);

/* Reads on until `in` holds the body of the response with this `head`, or `limit` bytes of it. */
int http_read_body(int fd, const char *head, size_t limit, struct buf *in, double deadline);

/* A response's header, which the caller frees, or NULL. */
char *http_header(const char *head, const char *name);

/* A response's status, or 0. */
int http_status(const char *head);

/* Appends the status line of a connection's one response, and the headers that it always has. */
void http_begin_response(struct buf *out, int status);
