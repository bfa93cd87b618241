/*
 * The client of one HTTP request, in the process that answers it. Reading and writing go on for as
 * long as the client keeps moving, since they hold up nobody else.
 */
#pragma once

#include "api/path.h"

/* What the lease server gives fc-http. Its input is a line of JSON, and then the body's start.
 * The last is there only if the order has "block_list". */
enum { CLIENT_FD = 3, SERVER_FD, BLOCK_LIST_FD };

enum { CLIENT_JSON_MAX = 128 * MIB };

struct client {
    /* {"route", "method", "path", "query", "length", "continue", "since", "owner"}; "id" if the
     * request is logged; and what its route adds. */
    cJSON *order;
    cJSON *facts; /* for the server's log; see lease/http_log.h */
    enum dialect dialect;
    struct buf early;
    size_t unread;
    bool streaming;
    enum outcome outcome;
};

/* Reads the order. */
int client_open(struct client *client);

/* Sends the server the facts so far, in `message`, which it frees. An answer does that too. */
int client_tell_server(const struct client *client, cJSON *message);

/* A remote_source of the body. */
ssize_t client_read(void *client, struct buf *into);

/* From then on, the process ends if the client leaves. */
int client_watch(void);

/* The body as a JSON object, which the caller owns. It then calls client_watch(). */
cJSON *client_read_json(struct client *client);

/* `headers` are whole lines. The second frees `json`. */
void client_answer(struct client *client, int status, const char *type, const char *headers,
                   const struct buf *body);
void client_answer_json(struct client *client, int status, const char *headers, cJSON *json);

/* Answers with the last error; or, if a stream has begun, cuts that short. */
void client_refuse(struct client *client, const char *stage, int status);

/* The status for the last error, when that is not a page's. */
int client_status_of_error(const struct client *client);

/* A remote_sink of a file of unknown length; and its end. */
int client_stream(void *client, const char *bytes, size_t length);
void client_end_stream(struct client *client);
