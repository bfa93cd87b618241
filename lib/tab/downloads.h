/* The downloads that a page has started, from the browser's events. */
#pragma once

#include "base/json.h"

enum {
    DOWNLOADS_LISTED_MAX = 100,
    DOWNLOADS_KEPT_MAX = 20,
    DOWNLOAD_BYTES_MAX = 64 * MIB,
    DOWNLOADS_BYTES_MAX = 128 * MIB
};

/* Zeroed, there are none. */
struct downloads {
    char *folder; /* where the browser saves them; NULL unless they are kept */
    struct download {
        char *id, *url, *name;
        bool complete;
        const char *failure; /* why it is not kept, or NULL */
        double bytes;        /* so far */
    } each[DOWNLOADS_LISTED_MAX];
    size_t count;
    bool overflowed;
};

/* Returns the id of a download that has passed a limit, and is to be cancelled; or NULL. */
const char *downloads_event(struct downloads *downloads, const char *method, const cJSON *params);

/* Has them saved in a new folder of the browser's, and returns its path. */
const char *downloads_keep(struct downloads *downloads);

bool downloads_are_running(const struct downloads *downloads);

/* For a result, which the caller owns. */
cJSON *downloads_describe(const struct downloads *downloads);

void downloads_free(struct downloads *downloads);
