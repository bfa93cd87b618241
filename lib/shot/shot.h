/* A shot: one page loaded in a Chromium tab, and captured in one or more formats. */
#pragma once

#include "cdp/standby_tab.h"
#include "secret/needles.h"
#include "shot/settings.h"
#include "tab/tab.h"

/* The default for `grace`; and how many times longer every default is under emulation. */
enum { SHOT_GRACE_SECONDS = 10, SHOT_EMULATION_FACTOR = 6 };

/* Work of the caller's own in the tab, which may move its deadline. Zeroed, there is none. */
struct shot_hooks {
    int (*prepare)(void *context, struct tab *tab); /* once a document has loaded */
    int (*inspect)(void *context, struct tab *tab); /* once its picture is taken */
    void *context;
};

struct shot {
    /* Set by the caller. */
    struct cdp *cdp;
    cJSON *descriptor; /* its "url" is loaded; it gains "shot" and "timing" */
    const struct shot_settings *settings;
    const char *target;                /* an about:blank tab to use, or NULL to open one */
    const struct standby_tab *standby; /* if that is a standby tab; or NULL */
    bool own_context; /* opens it in a browser context that ends with the connection */
    double deadline;
    double grace; /* seconds for a best-effort capture, and for each wait that may be given up */
    double clock; /* for descriptor_time() */
    struct shot_hooks hooks;
    bool (*may_lead_to)(const cJSON *descriptor, const char *url); /* NULL for anywhere */

    /* Results. */
    struct needles needles; /* for the caller to take out of the descriptor */
    const char *phase;      /* how far it got */
    char *opened;           /* the tab that it opened */
    char *unreached;        /* the URL whose connection failed */
    int formats;            /* those that were made: a download has no page */
    cJSON *evidence;        /* after a failure, if the page was begun; its files are in `output` */
    struct buf output[FORMAT_COUNT];
    struct buf state;                         /* for --save-state */
    struct buf downloads[DOWNLOADS_KEPT_MAX]; /* in the order of the result's list */
};

#define AUTO_SHOT __attribute__((cleanup(shot_free)))

int shot_take(struct shot *shot);
void shot_free(struct shot *shot);
