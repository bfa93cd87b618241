/*
 * What every measurement stands on: a record, the pages, and a home of its own.
 *
 * That home shares the user's goldens but not their sockets, so every server is started by the
 * benchmark, is counted by it, and ends with it.
 */
#pragma once

#include "base/options.h"
#include "bench/process_tree.h"
#include "golden/golden.h"

#define QUIET_LOAD 2.0

/* For every measurement; and for those that are given their pages. */
extern const struct option_spec environment_options[], environment_page_options[];

struct environment_options {
    char *output, *golden, *revision, *urls, *corpus; /* all but the golden may be NULL */
    double timeout;
    bool busy_host, clean;
    struct strings captures, allow;
};

/* Zeroed, it is closed. */
struct environment {
    const cJSON *given; /* the whole command line, for the record */
    struct environment_options options;
    struct golden golden; /* closed if no clone is needed */
    char *home;
    int home_lock, record;
    double began, start_load;

    cJSON *requests;     /* a descriptor for each page, ready for fc-clone */
    const cJSON *replay; /* the replay server's ports, or NULL */
    char *replay_log;
    struct process_tree
        outside; /* that server: it stands in for the web, and is no part of a cost */
};

#define AUTO_ENVIRONMENT __attribute__((cleanup(environment_close)))

/* Fails with ERROR_BUSY on a host that is not quiet. `pages` may be NULL. */
int environment_open(struct environment *env, const cJSON *options, const struct strings *pages,
                     bool clones);

/* Ends every process that the benchmark started. It leaves the last error alone. */
void environment_close(struct environment *env);

/* The host's 1-minute load. */
double environment_load(void);

/* The seconds that a request may take; and a deadline for one step, which is a little later. */
double environment_timeout(const struct environment *env);
double environment_deadline(const struct environment *env);

/* A path in the benchmark's home, which the caller frees. */
char *environment_path(const struct environment *env, const char *name);
