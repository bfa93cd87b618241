/*
 * A tab's requests and responses, for the formats that record them: their headers and bodies as
 * the site sent them, less the secrets. request_log.h says what an exchange has.
 */
#pragma once

#include "secret/scrub.h"
#include "tab/tab.h"

struct exchanges {
    struct tab *tab;
    const char *format; /* what warnings call the file */
    cJSON *list;
    struct scrubber *scrubber;
    size_t bytes; /* of the bodies that were read */
    double until; /* for frames and workers, which may hang without harm to the page */
};

#define AUTO_EXCHANGES __attribute__((cleanup(exchanges_close)))

struct exchanges exchanges_open(struct tab *tab, const char *format, const struct needles *needles);
void exchanges_close(struct exchanges *exchanges);

/* CDP's headers as a list of {"name", "value"}, which the caller owns, and must yet scrub. Those
 * that carry cookies and passwords are left out. */
cJSON *exchanges_headers(const struct exchanges *exchanges, const cJSON *headers);

enum body_lack {
    BODY_WHOLE,
    BODY_NOT_KEPT,   /* by the browser */
    BODY_PAST_LIMIT, /* ours */
    BODY_UNFINISHED,
    BODY_BROKEN_OFF,
};

/* Zeroed, it is empty and whole. */
struct body {
    struct buf bytes; /* scrubbed, and with no content coding */
    size_t size;      /* before it was scrubbed */
    enum body_lack lack;
    bool is_text;    /* UTF-8, with no NUL */
    bool is_recoded; /* the browser made it UTF-8, whatever the site's charset was */
};

#define AUTO_BODY __attribute__((cleanup(body_free)))

static inline void body_free(struct body *body)
{
    buf_free(&body->bytes);
}

/* The body of an exchange's response, and of its request. They fail only if the tab does. */
int exchanges_read_body(struct exchanges *exchanges, const cJSON *exchange, struct body *body);
int exchanges_read_sent(struct exchanges *exchanges, const cJSON *exchange, struct body *body);
