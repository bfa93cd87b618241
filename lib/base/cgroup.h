/*
 * A control group for each clone, on cgroup v2 or v1, where this user may make one.
 *
 * Its owner holds a lock on each of its folders, so a folder that can be locked is left over.
 */
#pragma once

#include "base/own_cgroup.h"

#include <stddef.h>
#include <sys/types.h>

struct cgroup_limits {
    size_t memory_bytes;
    double cpus;
    int processes;
};

/* Zeroed, it is no group. */
struct cgroup {
    size_t count;
    struct {
        char *path;
        int lock;
        bool v2;
        enum cgroup_controller controller; /* one of those in its tree */
        char *origin;                      /* where we were before cgroup_join(), or NULL */
    } folder[CGROUP_CONTROLLERS];
};

/* Makes the group with each limit that can be set here; with none, that is no group. */
int cgroup_make(struct cgroup *group, const char *id, const struct cgroup_limits *limits);

/*
 * A process is started in a v2 group, which child_plan takes this for; NULL if there is none. It
 * enters v1 groups itself, while it has one thread.
 */
const int *cgroup_descriptor(const struct cgroup *group);
int cgroup_enter_v1(const struct cgroup *group);

/*
 * Moves this process into the group, and `helper` too unless that is 0; or moves this one back. A
 * move can take tens of milliseconds. One that the kernel refuses leaves the process where it was.
 */
void cgroup_join(struct cgroup *group, pid_t helper);
void cgroup_step_out(const struct cgroup *group);

bool cgroup_ran_out_of_memory(const struct cgroup *group);
void cgroup_remove(struct cgroup *group);
void cgroup_sweep(void);

/* Root needs CAP_DAC_OVERRIDE at the top of a tree, which is read-only, and in another's folder. */
bool cgroup_sweep_needs_privilege(void);

/* The controllers that cannot be used here, as a list for a message, which the caller frees. */
char *cgroup_missing(void);
