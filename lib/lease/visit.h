/* One connection to the lease server: a request, its answer, and no more. */
#pragma once

#include "base/json.h"

enum { VISIT_BODY_MAX = 64 * KIB, VISIT_SECONDS = 10 };

struct visit {
    int fd; /* -1 once it is over */
    enum { VISIT_READING, VISIT_WAITING, VISIT_ANSWERED } state;
    double deadline; /* for reading, and for writing */
    char peer[48];
    struct buf in, out; /* `in` ends up holding the body */

    char *head, *method, *path;
    cJSON *query; /* its parameters, as strings */
    size_t body_length;
    struct visit *next;
};

/* The caller frees it. */
struct visit *visit_accept(int listener);
void visit_free(struct visit *visit);

/* Takes what it can from `in`: 1 once the request is whole, else 0, or minus an HTTP status. */
int visit_parse(struct visit *visit);

/* Acts on poll events. Returns true when the request has just become whole. */
bool visit_serve(struct visit *visit);
short visit_events(const struct visit *visit);

/* `type` is NULL for an answer with no body. */
void visit_answer(struct visit *visit, int status, const char *type, const char *body);

/* Frees `json`. */
void visit_answer_json(struct visit *visit, int status, cJSON *json);

/* Answers with the last error. */
void visit_refuse(struct visit *visit, int status);
