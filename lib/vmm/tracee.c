/*
 * The thread is run up to a system call of its own, and ours is made in its place. For each further
 * call, and last for its own, it is set back to that instruction. So no byte of its code changes,
 * and a call that our stop interrupted has already been restarted by the kernel, in the usual way.
 */
#include "vmm/tracee.h"

#include "base/child.h"
#include "base/wait.h"

#include <elf.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { CHECK_SECONDS = 60, SYSCALL_STOP = SIGTRAP | 0x80 };

static int ask_to_be_traced(void *unused)
{
    (void)unused;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return ptrace(PTRACE_TRACEME, 0, 0, 0) < 0 ? fail_errno("ptrace") : 0;
}

int tracing_check(void)
{
    struct child child;

    if (child_start(&child, &(struct child_plan){.prepare = ask_to_be_traced}) == 0 &&
        child_wait(&child, deadline_in(CHECK_SECONDS)) == 0)
        return 0;
    if (error_is_shortage())
        return -1;
    return fail(ERROR_UNSUPPORTED,
                "ptrace(2) is forbidden here; allow it in the seccomp filter or the security "
                "module, and keep kernel.yama.ptrace_scope below 3");
}

/* Returns the stop's signal, with any event in the next byte. The child is left for its reaper. */
static int await_stop(const struct tracee *tracee)
{
    for (AUTO_BUF struct buf signals = {0};;) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)tracee->pid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT) < 0)
            return -1;
        if (info.si_pid) {
            errno = ESRCH;
            return info.si_code == CLD_TRAPPED ? info.si_status : -1;
        }
        if (wait_read(tracee->changes, &signals, tracee->deadline) < 0) {
            errno = ETIMEDOUT;
            return -1;
        }
    }
}

/* Runs it into a system call, or out of one. */
static int step(struct tracee *tracee)
{
    for (;;) {
        int stop = ptrace(PTRACE_SYSCALL, tracee->pid, 0, 0) < 0 ? -1 : await_stop(tracee);
        if (stop < 0 || stop == SYSCALL_STOP)
            return MIN(stop, 0);
        if (stop < NSIG)
            tracee->signal = stop;
    }
}

static long registers(const struct tracee *tracee, int request, struct user_regs_struct *values)
{
    return ptrace(request, tracee->pid, NT_PRSTATUS, &(struct iovec){values, sizeof *values});
}

static void begin(struct tracee *tracee, pid_t pid, double deadline)
{
    sigset_t changes;

    sigemptyset(&changes);
    sigaddset(&changes, SIGCHLD);
    *tracee = (struct tracee){pid, deadline, signalfd(-1, &changes, SFD_CLOEXEC)};
    sigprocmask(SIG_BLOCK, &changes, &tracee->blocked_before);
}

static int end(struct tracee *tracee, bool failed)
{
    int result = failed ? fail_errno("cannot trace it") : 0;

    close_fd(&tracee->changes);
    sigprocmask(SIG_SETMASK, &tracee->blocked_before, NULL);
    return result;
}

static int hold(struct tracee *tracee)
{
    int stop = tracee->changes < 0 ? -1 : await_stop(tracee);

    if (stop > 0 && stop < NSIG && stop != SIGTRAP)
        tracee->signal = stop;
    if (stop < 0 || ptrace(PTRACE_SETOPTIONS, tracee->pid, 0, PTRACE_O_TRACESYSGOOD) < 0 ||
        step(tracee) < 0 || registers(tracee, PTRACE_GETREGSET, &tracee->at_entry) < 0)
        return end(tracee, true);
    return 0;
}

int tracee_seize(struct tracee *tracee, pid_t pid, double deadline)
{
    if ((prctl(PR_GET_SECCOMP) > 0 && tracing_check() < 0) || ptrace(PTRACE_SEIZE, pid, 0, 0) < 0)
        return 1;
    begin(tracee, pid, deadline);
    return ptrace(PTRACE_INTERRUPT, pid, 0, 0) < 0 ? end(tracee, true) : hold(tracee);
}

int tracee_meet_at_exec(struct tracee *tracee, pid_t pid, double deadline)
{
    begin(tracee, pid, deadline);
    return hold(tracee);
}

/* From the end of a call of ours, to just before its own. */
static long set_back(const struct tracee *tracee)
{
    struct user_regs_struct values = tracee->at_entry;

    arch_repeat_syscall(&values);
    return registers(tracee, PTRACE_SETREGSET, &values);
}

long tracee_call(struct tracee *tracee, long number, const long arguments[6])
{
    struct user_regs_struct values = tracee->at_entry;

    if (tracee->has_called && (set_back(tracee) < 0 || step(tracee) < 0))
        return -1;
    tracee->has_called = true;
    if (arch_replace_syscall(tracee->pid, &values, number, arguments) < 0 ||
        registers(tracee, PTRACE_SETREGSET, &values) < 0 || step(tracee) < 0 ||
        registers(tracee, PTRACE_GETREGSET, &values) < 0)
        return -1;
    long result = arch_syscall_result(&values);
    errno = result < 0 ? (int)-result : 0;
    return MAX(result, -1);
}

int tracee_release(struct tracee *tracee)
{
    return end(tracee, (tracee->has_called && set_back(tracee) < 0) ||
                           ptrace(PTRACE_DETACH, tracee->pid, 0, (long)tracee->signal) < 0);
}
