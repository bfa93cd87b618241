/*
 * How many requests a stage works on at once. It is what was asked for, until descriptors,
 * processes or memory run short: then it falls to what fits, and creeps back.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct room {
    size_t wanted;
    size_t most;       /* what a limit is known to leave room for; at least 1 */
    const char *limit; /* its name, if that is less than is wanted */
};

struct throttle {
    struct room room;
    size_t allowed, successes;
    double resume_at, short_since;
};

struct throttle throttle_for(struct room room);

/* If time alone will make room, *wake is lowered to then. */
bool throttle_has_room(const struct throttle *throttle, size_t busy, double *wake);

/* A request met a shortage while `others` were at work. Returns whether to try it again. */
bool throttle_back_off(struct throttle *throttle, size_t others);
void throttle_succeed(struct throttle *throttle);
