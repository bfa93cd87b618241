/* A load test's client of `fc-clone serve`: one lease, one page, and the lease's release. */
#pragma once

#include "bench/environment.h"
#include "job/pipeline.h"

struct load_server {
    const struct environment *env;
    struct pipeline process;
    char *port, *token;
};

/* `limits` has "leases", "restores", "queue", "prepared" and "proxy". Stop it even on failure. */
int load_server_start(struct load_server *server, const struct environment *env,
                      const cJSON *limits);
void load_server_stop(struct load_server *server);

/* Returns when as many clones are prepared as the limits ask. */
int load_server_fill(const struct load_server *server, const cJSON *limits);

/*
 * Runs a session that was due at `arrival`, on now_ms()'s clock, and returns the members of its
 * line, which the caller owns; "error" if it failed. Threads may share the server.
 */
cJSON *load_session(const struct load_server *server, double arrival);
