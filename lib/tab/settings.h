/* How a tab is to behave, and what it is to report. */
#pragma once

#include "block/list.h"
#include "secret/secrets.h"

/* What messages call each setting: a flag, or a field of an HTTP body. NULL if it has neither. */
struct setting_names {
    const char *timeout, *load_timeout, *best_effort, *wait_idle, *wait_selector, *scroll;
    const char *selector, *max_height, *viewport, *user_agent, *cookie, *block, *insecure;
    const char *downloads, *allow, *proxy;
};

struct screen {
    int width, height; /* CSS pixels */
    double scale;      /* pixels of a picture for each of those */
};

enum media { MEDIA_SCREEN, MEDIA_PRINT, MEDIA_BY_FORMAT };

enum request_verdict { REQUEST_GOES, REQUEST_REFUSED, REQUEST_ANSWERED };

/* A response of our own. Whoever asked for it frees it. */
struct request_answer {
    int status;
    cJSON *headers; /* an object of strings, or NULL */
    char *base64;   /* the body, or NULL */
};

/* Has its say on each of a page's requests. Zeroed, there is none. */
struct request_filter {
    /* `first` is true of the navigation's own request. */
    enum request_verdict (*decide)(void *context, const char *url, const char *type, bool first,
                                   struct request_answer *answer);
    void *context;
    bool needs_types; /* it tells a fetch from an XHR or an event stream */
    const char *only; /* a pattern for the URLs that it needs to see, or NULL for all */
};

/* A string is NULL where there is none. */
struct tab_settings {
    const struct setting_names *names;

    struct screen screen;
    double zoom; /* the part of the screen's scale that the page does not see */
    bool phone;  /* implies the next two, and a phone's agent */
    bool mobile_layout, touch, turned;
    bool dark, clear_background;
    enum media media;
    char *user_agent, *locale, *timezone;

    char *script_before;
    bool no_scripts, ignores_csp;

    char *referrer, *referrer_policy;
    bool insecure, keeps_downloads;
    bool opens_local_network; /* to a page that `filter` answers */
    struct secrets secrets;
    cJSON *cookies; /* an array of CDP's CookieParam, none of which may be refused; or NULL */
    cJSON *public_headers; /* an object, for every host; or NULL */
    struct strings blocked, blocked_types;
    struct block_list *block_list; /* or NULL */
    struct request_filter filter;

    bool reports_idle, reports_console, keeps_exchanges;
    bool is_current;       /* it is somebody else's, and must be left as it is */
    bool always_draws;     /* what is waited for or done in it may need drawn frames in real time */
    bool hides_resizes;    /* those that a capture beyond the viewport causes */
    bool holds_response;   /* of the navigation, for intercept_held_response() */
    bool keeps_raw_bodies; /* outside the renderer, which decodes text and forgets old documents */
};

/* A desktop's, named by fc-cdp-shot's flags. */
struct tab_settings tab_settings_default(void);
