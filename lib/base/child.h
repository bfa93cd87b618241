/* Child processes. Every one is started here, holds only the descriptors it is given, and, unless
 * detached, dies with its parent. */
#pragma once

#include "base/buf.h"

#include <sys/resource.h>

enum { CHILD_FDS_MAX = 10 };

struct child {
    pid_t pid; /* 0 when there is none */
    int pidfd; /* readable once it has ended */
    int status;
    struct rusage usage;
};

struct child_plan {
    char *const *argv; /* NULL to run only `prepare`, and exit with 0 if it succeeds */
    char *const *envp; /* NULL inherits */
    const int *fds;    /* become 0, 1, 2...; -1, and a missing standard stream, is /dev/null */
    size_t fd_count;
    int namespaces;    /* CLONE_NEW* flags */
    const int *cgroup; /* a folder of cgroup v2 to start in, or NULL */
    bool detached;     /* a session of its own, and outlives its parent */
    bool background;   /* `prepare` is the child's whole life: child_start() does not wait for it */
    double deadline;   /* for `prepare`, if a minute is not enough */

    /* Runs in the child, its descriptors in place. Its error becomes child_start()'s. */
    int (*prepare)(void *context);
    void *context;
};

/* Returns once the program is running, or, with no program, once `prepare` has returned. */
int child_start(struct child *child, const struct child_plan *plan);

/* Reaps it. Fails, saying how it ended, unless that was with status 0. Kills it if it is late. */
int child_wait(struct child *child, double deadline);
void child_kill(struct child *child);

/* Runs a program to its end and appends its output. A failure quotes its standard error. */
int child_run(char *const *argv, struct buf *output, double deadline);

/* Paths, which the caller frees, or NULL: of a program on PATH, and of one of fcvm's own files. */
char *find_program(const char *name);
char *find_sibling(const char *name);
