/*
 * Every process that descends from this one, and what it has cost.
 *
 * A benchmark is a subreaper, so detached keepers and servers stay its descendants. Each belongs
 * to a family: one of our children, with all that is below it.
 */
#pragma once

#include "base/json.h"

struct process {
    pid_t pid, parent, family;
    bool serves;   /* its family is one of fcvm's servers */
    double cpu_ms; /* with that of the children it has reaped */
};

/* Zeroed, it is empty. */
struct census {
    struct process *process;
    size_t count;
    double reaped_cpu_ms; /* of the children that we have reaped */
    double host_cpu_ms;   /* of everything on the host but ourselves */
};

#define AUTO_CENSUS __attribute__((cleanup(census_free)))

/* It reaps the children that have ended, so wait first for any whose status matters. */
struct census census_take(void);
void census_free(struct census *census);

bool census_has_family(const struct census *census, pid_t family);

/* Adds to `into` the families, other than servers, that have appeared since `before`. */
void census_add_newcomers(struct census *into, const struct census *before);

/* Waits until those newcomers have all ended and been reaped. */
int census_await_newcomers(const struct census *before, double deadline);

/* Ends every family that `spared` lacks, with this signal and at the deadline with SIGKILL. */
void census_end(const struct census *spared, int signal, double deadline);

/* Sums the proportional set sizes, in MiB, of the families that `left_out` lacks. */
cJSON *census_memory(const struct census *left_out);
