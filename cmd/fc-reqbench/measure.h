/* What the commands that measure share. */
#pragma once

#include "bench/stats.h"
#include "cli/cli.h"

/*
 * Calls `measure` in a child, which is told to stop if this process is signalled or even killed,
 * and so can always end what it started. Returns in both as a command's `run` does.
 */
int measure_guarded(int (*measure)(const cJSON *options, const struct strings *operands),
                    const cJSON *options, const struct strings *operands);

/* Zeroed but for `total`, it has not begun. */
struct progress {
    size_t total, done, failed;
    double began, logged;
};

/* Shows what is being done and the time left: on a terminal always, else once a minute. */
void progress_show(struct progress *progress, const char *doing);

/* Counts a record's line, and shows its error if it has one. */
void progress_count(struct progress *progress, const cJSON *line, const char *what);

/* Reads an option such as "1,2,4" into `numbers`. Fails with ERROR_USAGE. */
int measure_list(const cJSON *options, const struct option_spec *item, const char *otherwise,
                 struct sample *numbers);

/* Fails with ERROR_STOPPED once a signal has come. */
int measure_go_on(void);
