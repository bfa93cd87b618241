/*
 * What every measurement stands on: a record, the pages, and a home of its own.
 *
 * That home shares the user's goldens but not their sockets, so every server is started by the
 * benchmark, is counted by it, and ends with it.
 */
#pragma once

#include "base/options.h"
#include "bench/census.h"
#include "golden/golden.h"

#define QUIET_LOAD 2.0

/* For every measurement; and for those that are given their pages. */
extern const struct option_spec rig_options[], rig_page_options[];

/* Zeroed, it is closed. */
struct rig {
    const cJSON *options;
    struct golden golden; /* closed if no clone is needed */
    char *home;
    int home_lock, record;
    double began, start_load;

    cJSON *requests;     /* a descriptor for each page, ready for fc-clone */
    const cJSON *replay; /* the replay server's ports, or NULL */
    char *replay_log;
    struct census outside; /* that server: it stands in for the web, and is no part of a cost */
};

#define AUTO_RIG __attribute__((cleanup(rig_close)))

/* Fails with error "busy" on a host that is not quiet. `pages` may be NULL. */
int rig_open(struct rig *rig, const cJSON *options, const struct names *pages, bool clones);

/* rig_pages.c, for rig_open(). rig_captures() gives an array of paths to own, or NULL. */
int rig_read_pages(struct rig *rig, const struct names *pages);
int rig_serve_pages(struct rig *rig);
cJSON *rig_captures(const struct rig *rig);

/* rig_record.c: the host's 1-minute load. */
double rig_load(void);

/*
 * Starts the record. `settings`, which it frees, are kept over the options as given, and `at_once`
 * is how many browsers will be busy at a time.
 */
int rig_begin(struct rig *rig, const char *kind, cJSON *settings, int at_once);

/* Adds a line, which it frees, with the time and the load. */
int rig_record(const struct rig *rig, const char *type, cJSON *line);

/* Ends the record, which marks it as whole. */
int rig_end(struct rig *rig);

/* Ends every process that the benchmark started. It leaves the last error alone. */
void rig_close(struct rig *rig);

/* The seconds that a request may take; and a deadline for one step, which is a little later. */
double rig_timeout(const struct rig *rig);
double rig_deadline(const struct rig *rig);

/* A path in the benchmark's home, which the caller frees. */
char *rig_path(const struct rig *rig, const char *name);
