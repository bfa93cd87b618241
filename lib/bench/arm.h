/* An arm: one way to serve a request. */
#pragma once

#include "bench/environment.h"

enum arm_browser {
    BROWSER_CLONE,
    BROWSER_PREPARED,
    BROWSER_BOOTED,
    BROWSER_RUNNING,
    BROWSER_HOST_WARM, /* this and the next need no golden */
    BROWSER_HOST_NEW,
};

enum arm_work { WORK_SCREENSHOT, WORK_HTML, WORK_NONE, WORK_EXEC };

struct arm_kind {
    const char *name;
    enum arm_browser browser;
    enum arm_work work;
    const char *memory_mode; /* NULL for the default, as with the network's */
    bool no_replay;
    const char *network_mode;
};

struct arm {
    const struct arm_kind *kind;
    int count; /* of measured requests */

    /* The browser that outlasts its requests, if any: a kept clone's line, or the host's URL. */
    cJSON *guest;
    char *endpoint;
    struct process_tree residents;
};

/* Zeroed, there are none. */
struct arms {
    struct arm arm[32];
    size_t count;
};

#define AUTO_ARMS __attribute__((cleanup(arms_free)))

/* Adds those of a list such as "screenshot,html:20" or "all". Fails with ERROR_USAGE. */
int arms_add(struct arms *arms, const char *list, int count);
void arms_free(struct arms *arms);

/* Starts what the arm keeps between requests, and fails if this host cannot run it. */
int arm_set_up(struct arm *arm, const struct environment *env);

/* The descriptor that the arm starts from, for one of the env's. The caller owns it. */
cJSON *arm_request(const struct arm *arm, const struct environment *env, const cJSON *page);

/* Returns when a prepared clone is waiting for this request. */
int arm_fill(const struct environment *env, const cJSON *request);

/* The filter that takes that clone. */
#define ARM_PREPARED_ARGV "fc-clone", "--usage", "--prepared=1", "--linger=1d"
