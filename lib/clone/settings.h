/* How fc-clone and the lease server want their clones. See fc-clone(1). */
#pragma once

#include "clone/machine.h"

/* For both; for the filter; and for the lease server. */
extern const struct option_spec clone_options[], clone_filter_options[], clone_lease_options[];

/* What a request's clone is told once it has been restored, which may be long before. */
struct clone_terms {
    bool keep, keep_failed, usage;
    bool leased; /* it ends when its job's channel is hung up, and holds that open until then */
    double ttl, idle; /* seconds, or INFINITY */
    bool for_shot;    /* a lease whose one client is our own, and can use the standby tab */
    char *share;      /* see lease/share.h */
};

struct clone;
struct clone_client;

/* Edits the CDP of a leased clone. The first two return whether they have taken the message. */
struct clone_filter {
    bool (*from_client)(struct clone *clone, struct clone_client *client, const char *text);
    bool (*from_browser)(struct clone *clone, const char *text);
    cJSON *(*list_downloads)(const struct clone *clone); /* the caller owns the array */
    void (*end)(struct clone *clone);
};

struct clone_settings {
    struct clone_terms terms;
    struct machine_limits limits;
    bool boot, fill;
    int prepared; /* how many to keep restored ahead */
    double linger;
    const struct clone_filter *filter;
};

/* From the command line of the filter or, with `leased`, of the lease server. */
struct clone_settings clone_settings_read(const cJSON *given, bool leased);
