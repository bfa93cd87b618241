#include "vmm/inject.h"

#include "base/arch.h"
#include "base/wait.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

struct tracee {
    pid_t pid;
    int changes; /* SIGCHLD */
    double deadline;
    struct user_regs_struct at_exec;
};

static int await_stop(const struct tracee *tracee)
{
    for (AUTO_BUF struct buf signals = {0};;) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)tracee->pid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT) < 0)
            return -1;
        if (info.si_pid)
            return info.si_code == CLD_TRAPPED ? 0 : -1;
        if (wait_read(tracee->changes, &signals, tracee->deadline) < 0)
            return -1;
    }
}

static long registers(const struct tracee *tracee, int request, struct user_regs_struct *values)
{
    return ptrace(request, tracee->pid, NT_PRSTATUS, &(struct iovec){values, sizeof *values});
}

static long call(const struct tracee *tracee, long number, const long arguments[3])
{
    struct user_regs_struct values = tracee->at_exec;

    arch_set_syscall(&values, number, arguments);
    if (registers(tracee, PTRACE_SETREGSET, &values) < 0)
        return -1;
    for (int stops = 0; stops < 2; stops++) /* on the way in, and on the way out */
        if (ptrace(PTRACE_SYSCALL, tracee->pid, 0, 0) < 0 || await_stop(tracee) < 0)
            return -1;
    if (registers(tracee, PTRACE_GETREGSET, &values) < 0)
        return -1;
    long result = arch_syscall_result(&values);
    errno = result < 0 ? (int)-result : 0;
    return MAX(result, -1);
}

static int inject(struct tracee *tracee, int pidfd, int device)
{
    const long flags = O_CLOEXEC | O_NONBLOCK;

    if (await_stop(tracee) < 0 || registers(tracee, PTRACE_GETREGSET, &tracee->at_exec) < 0)
        return -1;
    unsigned long entry = arch_program_counter(&tracee->at_exec);
    long original = ptrace(PTRACE_PEEKTEXT, tracee->pid, entry, 0);
    if (ptrace(PTRACE_POKETEXT, tracee->pid, entry, ARCH_SYSCALL_INSTRUCTION) < 0)
        return -1;

    long theirs = device < 0
                      ? call(tracee, SYS_userfaultfd, (long[3]){flags})
                      : call(tracee, SYS_ioctl, (long[3]){device, USERFAULTFD_IOC_NEW, flags});
    AUTO_CLOSE int ours = theirs < 0 ? -1 : pidfd_getfd(pidfd, (int)theirs, 0);
    if (ours < 0 || call(tracee, SYS_close, (long[3]){theirs}) < 0 ||
        (device >= 0 && call(tracee, SYS_close, (long[3]){device}) < 0) ||
        ptrace(PTRACE_POKETEXT, tracee->pid, entry, original) < 0 ||
        registers(tracee, PTRACE_SETREGSET, &tracee->at_exec) < 0 ||
        ptrace(PTRACE_DETACH, tracee->pid, 0, 0) < 0 ||
        ioctl(ours, UFFDIO_API, &(struct uffdio_api){UFFD_API, UFFD_FEATURE_EVENT_REMOVE, 0}) < 0)
        return -1;
    return take_fd(&ours);
}

int inject_userfaultfd(struct child *child, int device, double deadline)
{
    sigset_t changes, before;

    sigemptyset(&changes);
    sigaddset(&changes, SIGCHLD);
    sigprocmask(SIG_BLOCK, &changes, &before);
    struct tracee tracee = {child->pid, signalfd(-1, &changes, SFD_CLOEXEC), deadline, {}};
    int fd = inject(&tracee, child->pidfd, device);
    if (fd < 0)
        error_set_errno("cannot give the VMM a userfaultfd");
    close_fd(&tracee.changes);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return fd;
}
