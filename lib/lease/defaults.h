/* The request that every lease starts from, and the servers that are kept ready for it. */
#pragma once

#include "clone/settings.h"

struct lease_defaults {
    cJSON *descriptor;
    struct request request;
    struct clone_settings settings;
    bool has_proxy;
    int changes;      /* readable when a golden has been replaced or removed */
    bool usable;      /* as lease_defaults_keep_warm() last found it */
    double review_at; /* when to call that again: an upgraded VMM makes no event */

    int slots, prepared; /* connections that hold the pools */
    struct memory memory;
    cJSON *held; /* the order that they are for */
    void (*log)(const char *line);
};

/*
 * Takes over `descriptor`, and checks it now, so that a mistake stops the server rather than each
 * lease. The rest is for the life of the process.
 */
int lease_defaults_open(struct lease_defaults *defaults, cJSON *descriptor,
                        const struct clone_settings *settings, void (*log)(const char *line));

/*
 * Holds the current golden's memory server and prepared clones, and lets go of those of an older
 * one. It fails if that golden cannot be restored, and waits only to verify one that has changed,
 * or whose VMM has.
 */
int lease_defaults_keep_warm(struct lease_defaults *defaults);
