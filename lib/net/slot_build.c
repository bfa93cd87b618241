#include "net/slot_build.h"

#include "base/container.h"
#include "base/file.h"
#include "base/wait.h"
#include "net/guest.h"
#include "net/policy.h"
#include "net/slot.h"
#include "net/slot_maker.h"
#include "net/veth.h"

#include <sched.h>
#include <sys/mount.h>

enum { SLIRP_USERNS_FD = 6, BUILD_SECONDS = 60, EXIT_SECONDS = 10 };

/*
 * slirp does not scale windows, and holds data back for 5 s if it finds neither room for a segment
 * nor half of the widest window. Linux tells of more room only if that doubles it. So a window of
 * 64 KiB must hold several segments, or each side can be left waiting for the other.
 */
enum { SLIRP_MTU = 16384 };

/*
 * slirp4netns can build its sandbox only as the root of some user namespace. It mounts over /tmp
 * for that, and makes only / private first. So where /tmp is a shared mount of its own, as under
 * systemd, root's would fail, and leave its mounts over the host's /tmp. In a container, this
 * is also where we learn that mounts are forbidden, which slirp4netns would not tell us.
 */
static int prepare_sandbox(void *unused)
{
    bool root = geteuid() == 0;

    (void)unused;
    if (slot_adopt(&(struct slot){.fds.fd[SLOT_USERNS] = SLIRP_USERNS_FD}) < 0)
        return -1;
    if ((root || in_container()) &&
        (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0))
        return fail_errno("cannot make a private mount namespace");
    return 0;
}

/* slirp4netns rather than pasta: it is ready ten times sooner, and needs no default route. */
static int start_slirp(struct built_slot *slot)
{
    static _Atomic bool has_started; /* so if it fails now, something has run short */
    AUTO_FREE char *program = find_program("slirp4netns");
    AUTO_BUF struct buf said = {0};
    int life[2], ready[2];

    if (pipe2(life, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    AUTO_CLOSE int watched = life[0];
    close(slot->fds.fd[SLOT_UPLINK]);
    slot->fds.fd[SLOT_UPLINK] = life[1];
    if (pipe2(ready, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    AUTO_CLOSE int signal = ready[0];
    AUTO_FREE char *mtu = xformat("--mtu=%d", SLIRP_MTU);
    char *argv[] = {program,
                    "--enable-sandbox",
                    "--enable-seccomp",
                    "--enable-ipv6",
                    "--disable-host-loopback",
                    "--disable-dns",
                    "--cidr",
                    SLIRP_NETWORK,
                    mtu,
                    "--exit-fd=3",
                    "--ready-fd=4",
                    "--netns-type=path",
                    "/proc/self/fd/5",
                    UPLINK,
                    NULL};
    int fds[] = {
        -1, -1, -1, watched, ready[1], slot->fds.fd[SLOT_NETNS], slot->fds.fd[SLOT_USERNS]};
    int result = child_start(&slot->slirp, &(struct child_plan){.argv = argv,
                                                                .fds = fds,
                                                                .fd_count = COUNT(fds),
                                                                .detached = true,
                                                                .prepare = prepare_sandbox});

    close(ready[1]);
    if (result < 0)
        return container_blame();
    ssize_t got = wait_read(signal, &said, deadline_in(BUILD_SECONDS));
    if (got > 0) {
        has_started = true;
        return 0;
    }
    errno = EAGAIN;
    if (got == 0 && has_started)
        return fail_errno("slirp4netns did not start");
    return fail(ERROR_UNSUPPORTED, "slirp4netns did not start; see: fc-golden doctor");
}

int slot_build(struct built_slot *slot, const struct pool_settings *settings,
               const struct host_view *host, double batch_seconds)
{
    bool uplink = policy_needs_uplink(settings), veth = settings->net.mode == NET_VETH;

    *slot = (struct built_slot){.index = -1, .claim = -1};
    AUTO_JSON cJSON *result = slot_maker_make(settings, host, &slot->fds);
    if (!result)
        return error_code() == ERROR_LOST ? fail_context("the process that builds a slot") : -1;
    slot->index = json_int(result, "index", -1);
    slot->has_ipv6 = json_true(result, "ipv6");
    if (!uplink || !veth)
        return uplink ? start_slirp(slot) : 0;
    veth_forget(settings, slot->index, batch_seconds); /* a killed pool may have left connections */
    slot->claim = fcntl(slot->fds.fd[SLOT_NETNS], F_DUPFD_CLOEXEC, 0);
    return slot->claim < 0 ? fail_errno("cannot hold a slot") : 0;
}

void slot_demolish(struct built_slot *slot, const struct pool_settings *settings,
                   double batch_seconds)
{
    fds_close(&slot->fds);
    if (slot->slirp.pid)
        child_wait(&slot->slirp, deadline_in(EXIT_SECONDS));
    if (slot->index >= 0)
        veth_forget(settings, slot->index, batch_seconds);
    close_fd(&slot->claim);
}

int slots_prepare(const struct pool_settings *settings)
{
    AUTO_FREE char *slirp = find_program("slirp4netns");

    if (access("/dev/net/tun", R_OK | W_OK) < 0)
        return in_container() ? container_fail_device("/dev/net/tun")
                              : fail(ERROR_UNSUPPORTED,
                                     "cannot open /dev/net/tun: %s; as root, run: modprobe tun && "
                                     "chmod 666 /dev/net/tun",
                                     strerror(errno));
    if (settings->net.mode == NET_VETH)
        return veth_check() < 0 ? -1 : veth_install();
    if (!slirp)
        return fail(ERROR_UNSUPPORTED,
                    "slirp4netns is not installed; as root, run: apt-get install slirp4netns");
    return 0;
}
