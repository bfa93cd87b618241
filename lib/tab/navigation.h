/* Follows a tab's main frame through its events: what it shows, and what it is fetching. */
#pragma once

#include "base/json.h"

struct document {
    char *loader, *url;
    char *loaded_url;   /* before any script changed the address bar; NULL until it is shown */
    char *failure;      /* Chromium's net::ERR_..., or NULL */
    int status;         /* 0 if there was no HTTP response */
    int wire_status;    /* also known for a response that the browser would not show */
    cJSON *server;      /* see response.h; or NULL */
    double retry_after; /* the seconds that a 429 or a 503 asks for, or 0 */
    int hops;           /* HTTP redirects on the way to it */
    bool parsed, loaded, idle;
    double started, answered_at, parsed_at, loaded_at; /* the browser's clock, in seconds */
};

/* Zeroed, it has seen nothing. */
struct navigation {
    struct document shown, coming;
    int commits;     /* documents shown so far */
    bool fetching;   /* `coming` may yet replace `shown` */
    bool refreshing; /* a prompt <meta http-equiv=refresh> is counting down */
    bool blank;      /* the first document is about:blank */
    char *first_url; /* as the browser spells it, or NULL */
    cJSON *redirects;
};

void navigation_event(struct navigation *navigation, const char *frame, const char *method,
                      const cJSON *params);

/* For a tab that had shown its page before it was listened to. */
void navigation_assume(struct navigation *navigation, const char *url, int status);

/* Whether another document is on its way. */
bool navigation_pending(const struct navigation *navigation);

/* The shown document's milestones, in ms from its request. The caller owns them. */
cJSON *navigation_timing(const struct navigation *navigation);

/* Stops expecting `coming`. */
void navigation_abandon(struct navigation *navigation);

void navigation_free(struct navigation *navigation);
