#include "base/child.h"

#include "base/text.h"
#include "base/wait.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { START_SECONDS = 60, OUTPUT_MAX = 16 * MIB, QUOTED_MAX = 1000 };

/* Makes fds[i] descriptor i, and closes every other. */
static int keep_only_fds(const int *fds, size_t count)
{
    int moved[CHILD_FDS_MAX + 1];
    int null = open("/dev/null", O_RDWR);

    for (size_t i = 0; i < count; i++) {
        moved[i] = fcntl(fds[i] < 0 ? null : fds[i], F_DUPFD, CHILD_FDS_MAX + 1);
        if (moved[i] < 0 && errno == EINVAL)
            errno = EMFILE; /* the limit is below the lowest number that was asked for */
        if (moved[i] < 0)
            return fail_errno("cannot pass on a descriptor");
    }
    for (size_t i = 0; i < count; i++)
        dup2(moved[i], (int)i);
    closefrom((int)count);
    return 0;
}

static void reset_signals(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
}

/* The parent holds the other end of `report` until we exec, so an error there means it is gone. */
static void die_with_parent(int report)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (fd_is_ready(report, 0))
        _exit(127);
}

static int become(const struct child_plan *plan, int *report)
{
    size_t count = MAX(plan->fd_count, 3);
    int fds[CHILD_FDS_MAX + 1];

    for (size_t i = 0; i < count; i++)
        fds[i] = i < plan->fd_count ? plan->fds[i] : -1;
    fds[count] = *report;
    if (keep_only_fds(fds, count + 1) < 0)
        return -1;
    *report = (int)count;
    fcntl(*report, F_SETFD, FD_CLOEXEC);

    if (plan->detached)
        setsid();
    else
        die_with_parent(*report);
    if (plan->background)
        close_fd(report);
    if (plan->prepare && plan->prepare(plan->context) < 0)
        return -1;
    if (!plan->argv)
        return 0;
    if (!plan->detached)
        die_with_parent(*report); /* a change of user clears it */
    reset_signals();
    execvpe(plan->argv[0], plan->argv, plan->envp ? plan->envp : environ);
    return fail_errno("cannot run %s", plan->argv[0]);
}

/* Moving a process into a cgroup later would take a lock that the whole host shares. */
static pid_t create_process(const struct child_plan *plan)
{
    if (plan->cgroup) {
        struct clone_args arguments = {.flags = (unsigned)plan->namespaces | CLONE_INTO_CGROUP,
                                       .exit_signal = SIGCHLD,
                                       .cgroup = (unsigned)*plan->cgroup};
        return (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
    }
    return plan->namespaces ? (pid_t)syscall(SYS_clone, plan->namespaces | SIGCHLD, 0, 0, 0, 0)
                            : fork();
}

int child_start(struct child *child, const struct child_plan *plan)
{
    int ends[2];

    *child = (struct child){.pidfd = -1};
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    AUTO_CLOSE int report = ends[0];
    pid_t pid = create_process(plan);
    if (pid == 0) {
        close(report);
        if (become(plan, &ends[1]) == 0)
            _exit(0);
        struct error cause = error_save();
        write_all(ends[1], &cause, sizeof cause, NO_DEADLINE);
        _exit(127);
    }
    close_fd(&ends[1]);
    if (pid < 0 && plan->cgroup && errno == EACCES)
        return fail(ERROR_UNSUPPORTED,
                    "cannot start a process in its cgroup from the one that we are "
                    "in; $FCVM_CGROUP must be in the same delegated tree");
    if (pid < 0)
        return fail_errno("cannot start a process");
    child->pid = pid;
    child->pidfd = pidfd_open(pid, 0);

    AUTO_BUF struct buf said = {0};
    double deadline = MAX(plan->deadline, deadline_in(START_SECONDS));
    ssize_t got = child->pidfd < 0 ? fail_errno("cannot watch a process") : 1;
    while (got > 0)
        got = wait_read(report, &said, deadline);
    if (got == 0 && !said.length)
        return 0;
    child_kill(child);
    if (said.length != sizeof(struct error))
        return fail_context("cannot start a process");
    return error_restore((const struct error *)said.data);
}

static void reap(struct child *child)
{
    TEMP_FAILURE_RETRY(wait4(child->pid, &child->status, 0, &child->usage));
    close_fd(&child->pidfd);
    child->pid = 0;
}

void child_kill(struct child *child)
{
    if (child->pid <= 0)
        return;
    kill(child->pid, SIGKILL);
    reap(child);
}

int child_wait(struct child *child, double deadline)
{
    if (child->pid > 0) {
        if (wait_fd(child->pidfd, POLLIN, deadline) < 0) {
            child_kill(child);
            return fail(ERROR_TIMEOUT, "did not finish in time");
        }
        reap(child);
    }
    if (WIFSIGNALED(child->status))
        return fail(ERROR_SYSTEM, "ended by signal %d (%s)", WTERMSIG(child->status),
                    strsignal(WTERMSIG(child->status)));
    return child->status ? fail(ERROR_SYSTEM, "ended with status %d", WEXITSTATUS(child->status))
                         : 0;
}

static void collect(const int fds[2], struct buf *into[2], double deadline)
{
    struct pollfd watched[] = {{fds[0], POLLIN, 0}, {fds[1], POLLIN, 0}};

    while ((watched[0].fd >= 0 || watched[1].fd >= 0) && wait_any(watched, 2, deadline) > 0)
        for (int i = 0; i < 2; i++)
            if (watched[i].revents &&
                (buf_read(into[i], fds[i]) <= 0 || into[i]->length > OUTPUT_MAX))
                watched[i].fd = -1;
}

int child_run(char *const *argv, struct buf *output, double deadline)
{
    AUTO_BUF struct buf complaints = {0};
    int out[2] = {-1, -1}, err[2] = {-1, -1};
    struct child child;
    int result = pipe2(out, O_CLOEXEC) < 0 || pipe2(err, O_CLOEXEC) < 0
                     ? fail_errno("cannot make a pipe")
                     : child_start(&child, &(struct child_plan){.argv = argv,
                                                                .fds = (int[]){-1, out[1], err[1]},
                                                                .fd_count = 3});
    AUTO_CLOSE int from_out = out[0];
    AUTO_CLOSE int from_err = err[0];

    close_fd(&out[1]);
    close_fd(&err[1]);
    if (result < 0)
        return -1;
    collect((int[]){from_out, from_err}, (struct buf *[]){output, &complaints}, deadline);
    if (child_wait(&child, deadline) == 0)
        return 0;
    while (complaints.length && complaints.data[complaints.length - 1] == '\n')
        complaints.data[--complaints.length] = '\0';
    if (!complaints.length)
        return fail_context("%s", argv[0]);
    buf_drop(&complaints, complaints.length - MIN(complaints.length, QUOTED_MAX));
    return fail(error_code(), "%s", complaints.data);
}

char *find_program(const char *name)
{
    const char *path = getenv("PATH");
    /* cron's PATH is short, and Debian keeps some tools that anyone may run in sbin. */
    AUTO_FREE char *folders = xformat("%s:/usr/local/bin:/usr/bin:/usr/sbin", path ? path : "");

    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *candidate = xformat("%s/%s", folder, name);
        if (*folder && access(candidate, X_OK) == 0)
            return TAKE(candidate);
    }
    return NULL;
}

char *find_sibling(const char *name)
{
    /* From bin, from a build's tools, and from libexec/fcvm. */
    static const char *const places[] = {"", "../libexec/fcvm/", "../bin/", "../../bin/"};
    char self[4096] = "";

    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0) {
        *strrchr(self, '/') = '\0';
        for (size_t i = 0; i < COUNT(places); i++) {
            AUTO_FREE char *candidate = xformat("%s/%s%s", self, places[i], name);
            if (access(candidate, F_OK) == 0)
                return TAKE(candidate);
        }
    }
    error_set(ERROR_UNSUPPORTED, "%s is missing from %s; reinstall fcvm", name, self);
    return NULL;
}
