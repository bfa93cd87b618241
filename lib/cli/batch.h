/*
 * Which request a stage starts next. By default it is the next in the input. With a limit for each
 * host, the stage reads ahead, so that a host that must wait holds up no other.
 */
#pragma once

#include "base/options.h"
#include "cli/skip_done.h"

/* stage_run() honours these in any command that lists them. */
extern const struct option_spec batch_options[];

struct host;

struct batch {
    struct skip_done done;
    size_t per_host; /* 0 for any number */
    double delay_ms;
    bool paces, crawls; /* as in struct stage; whether a request has brought its own delay */
    struct waiting *first, **last;
    size_t count;
    void *hosts; /* a tsearch(3) tree */
};

int batch_open(struct batch *batch, const cJSON *options, bool paces);
void batch_close(struct batch *batch);

bool batch_has_room(const struct batch *batch);

/* These take over `request`, and put it last or first. */
void batch_add(struct batch *batch, cJSON *request);
void batch_put_back(struct batch *batch, cJSON *request);

/*
 * A request that may start now, which the caller owns; give *host to batch_leave() when it ends.
 * Otherwise NULL, and *wake is lowered to when time alone will change that.
 */
cJSON *batch_next(struct batch *batch, struct host **host, double *wake);
void batch_leave(struct host *host);

/* Starts nothing for that long. `host` may be NULL, as it is when there are no limits. */
void batch_slow(struct host *host, double seconds);
