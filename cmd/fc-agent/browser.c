/* Starts Chromium as an ordinary user, with DevTools on a pipe that no page can reach. */
#include "agent.h"

#include "base/arch.h"
#include "base/child.h"

#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define HOME "/home/browser"

/*
 * BoringSSL keeps generator state in each process, which every clone would repeat. It asks the
 * kernel on each call only when it cannot detect forks, so MADV_WIPEONFORK is made to fail.
 */
static int deny_fork_detection(void)
{
    static struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCH_AUDIT, 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MADV_WIPEONFORK, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};

    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules});
}

static int become_browser(void *unused)
{
    (void)unused;
    if (freezer_enter() < 0)
        return -1;
    mkdir(HOME, 0700); /* it is there already if a CA was added */
    if (chown(HOME, BROWSER_UID, BROWSER_UID) < 0 || chdir(HOME) < 0 || deny_fork_detection() < 0 ||
        setgroups(0, NULL) < 0 || setgid(BROWSER_UID) < 0 || setuid(BROWSER_UID) < 0)
        return fail_errno("cannot become the browser's user");
    setenv("HOME", HOME, true);
    setenv("VK_ICD_FILENAMES", "/usr/lib/chromium/vk_swiftshader_icd.json", true);
    return 0;
}

int browser_start(struct browser *browser, char *const *argv)
{
    int to[2], from[2];
    struct child child;

    if (!argv || browser->pid)
        return fail(ERROR_PROTOCOL, "the browser cannot be started twice");
    if (freezer_make() < 0)
        return -1;
    if (pipe2(to, O_CLOEXEC) < 0 || pipe2(from, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    int result = child_start(
        &child,
        &(struct child_plan){.argv = argv,
                             .fds = (int[]){-1, STDERR_FILENO, STDERR_FILENO, to[0], from[1]},
                             .fd_count = 5,
                             .detached = true,
                             .prepare = become_browser});
    close(to[0]);
    close(from[1]);
    close_fd(&child.pidfd);
    *browser = (struct browser){.pid = child.pid, .to = to[1], .from = from[0]};
    set_nonblocking(browser->to);
    set_nonblocking(browser->from);
    return result;
}
