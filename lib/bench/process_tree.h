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
struct process_tree {
    struct process *process;
    size_t count;
    double reaped_cpu_ms; /* of the children that we have reaped */
    double host_cpu_ms;   /* of everything on the host but ourselves */
};

#define AUTO_PROCESS_TREE __attribute__((cleanup(process_tree_free)))

/* It reaps the children that have ended, so wait first for any whose status matters. */
struct process_tree process_tree_take(void);
void process_tree_free(struct process_tree *tree);

/* The CPU that all of them have used so far. It reaps likewise. */
double process_tree_cpu_ms(void);

bool process_tree_has_family(const struct process_tree *tree, pid_t family);

/* Adds to `into` the families, other than servers, that have appeared since `before`. */
void process_tree_add_newcomers(struct process_tree *into, const struct process_tree *before);

/* Waits until those newcomers have all ended and been reaped. */
int process_tree_await_newcomers(const struct process_tree *before, double deadline);

/* Ends every family that `spared` lacks, with this signal and at the deadline with SIGKILL. */
void process_tree_end(const struct process_tree *spared, int signal, double deadline);

/* Sums the proportional set sizes, in MiB, of the families that `left_out` lacks. */
cJSON *process_tree_memory(const struct process_tree *left_out);
