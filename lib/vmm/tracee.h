/* Making a VMM's main thread call the kernel, with ptrace(2). The VMM itself stays unpatched. */
#pragma once

#include "base/arch.h"

#include <signal.h>

struct tracee {
    pid_t pid;
    double deadline;
    int changes; /* SIGCHLD */
    sigset_t blocked_before;
    struct user_regs_struct at_entry; /* of the call of its own that it was about to make */
    bool has_called;
    int signal; /* one that came for it meanwhile, or 0 */
};

/* Whether this process may trace a child. It forks, since a filter may kill whoever tries. */
int tracing_check(void);

/*
 * Both hold our child at the start of its next system call. The first stops one that is running,
 * and returns 1, having done nothing, where that is forbidden. The second is for one that asked to
 * be traced and has just called exec. No other thread of ours may take SIGCHLD. After a failure of
 * these or of tracee_release(), the child must be killed.
 */
int tracee_seize(struct tracee *tracee, pid_t pid, double deadline);
int tracee_meet_at_exec(struct tracee *tracee, pid_t pid, double deadline);

/* Returns the call's result, or -1 with errno. The VMM's seccomp filter must allow it. */
long tracee_call(struct tracee *tracee, long number, const long arguments[6]);

/* Lets it go on with its own call. */
int tracee_release(struct tracee *tracee);
