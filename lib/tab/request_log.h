/* What a page did while it loaded: its requests, those that failed, and its console errors. */
#pragma once

#include "base/json.h"

enum { REQUEST_LOG_LIST_MAX = 100, REQUEST_LOG_TEXT_MAX = 2000 };

enum request_kind {
    REQUEST_OTHER,
    REQUEST_DRAWN,  /* a picture or a font */
    REQUEST_SCRIPT, /* made by a script, so perhaps a long poll */
    REQUEST_STREAM, /* it need never end: events, sound or video, or a poll */
};

struct request_log {
    struct open_request {
        char *id, *url;
        bool failed, by_style; /* a style sheet asked for it */
        enum request_kind kind;
        double began;    /* by now_ms() */
        cJSON *exchange; /* what is kept of it; NULL if nothing is */
    } * open;            /* those that have not ended, oldest first */
    size_t open_count;
    cJSON *failed, *errors;

    double last_ended; /* when a request that was no stream last ended, by now_ms() */
    char *polled;      /* the URL, less its query, of the last that a script made and waited for */
    int polls;         /* how many in a row went there */

    double timestamp, wall_time; /* of the last request, by the browser's two clocks */

    cJSON *exchanges;          /* those that have ended; NULL unless they are kept */
    struct strings from_cache; /* the ids of the requests that our cache answered */
    size_t kept_bytes;
    bool overflowed;
};

void request_log_begin(struct request_log *log, bool keep_exchanges);

/* One request's events may come on two sessions: a frame's or a worker's, and its parent's. */
void request_log_event(struct request_log *log, const char *session, const char *method,
                       const cJSON *params);

/* The script of a frame's service worker may be asked for before the worker can be listened to. */
void request_log_service_worker(struct request_log *log, const cJSON *target);

void request_log_free(struct request_log *log);

/*
 * A copy, which the caller owns, of the kept exchanges in order of their start. Each has an "id",
 * and CDP's requestWillBeSent as "sent", Response as "response", and last event as "ended". The
 * "session" has its body, and "received" counts that body's bytes once they are decompressed. A
 * WebSocket's are made to look the same, and it has "messages".
 */
cJSON *request_log_exchanges(const struct request_log *log);

/* One line, which the caller frees, for CDP's ExceptionDetails. */
char *request_log_exception(const cJSON *details);
