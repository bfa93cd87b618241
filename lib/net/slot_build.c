#include "net/slot_build.h"

#include "base/file.h"
#include "base/privilege.h"
#include "base/tcp.h"
#include "base/wait.h"
#include "net/guest.h"
#include "net/link.h"
#include "net/policy.h"
#include "net/refusal.h"
#include "net/rules.h"
#include "net/slot.h"
#include "net/veth.h"

#include <linux/if.h>
#include <linux/if_tun.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>

enum { RESULT_FD = 3, SLIRP_USERNS_FD = 6, BUILD_SECONDS = 60, EXIT_SECONDS = 10 };

struct order {
    const struct pool_settings *settings;
    const struct host_view *host;
    bool slirp, veth;
};

static int add_tap(struct links *links, const char *name, const char *mac)
{
    struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
    AUTO_CLOSE int fd = open("/dev/net/tun", O_RDWR | O_CLOEXEC);

    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    /* The guest's is given to its VMM's group: some kernels let nobody attach to an unowned tap. */
    if (fd < 0 || ioctl(fd, TUNSETIFF, &request) < 0 || ioctl(fd, TUNSETPERSIST, 1) < 0 ||
        (!strcmp(name, GUEST_TAP) && ioctl(fd, TUNSETGROUP, (unsigned long)nobody_gid()) < 0))
        return fail_errno("cannot make a tap");
    return link_configure(links, name) < 0 ? -1 : link_up(links, name, GUEST_MTU, mac);
}

static int set_up_guest_side(struct links *links)
{
    /* A new namespace inherits the host's IPv4 settings, so each that matters is set. */
    if (file_poke("/proc/sys/net/ipv4/conf/all/rp_filter", "0") < 0 ||
        file_poke("/proc/sys/net/ipv4/icmp_ratemask", "0") < 0 || links_forward(links) < 0)
        return -1;
    file_poke("/proc/sys/net/ipv6/icmp/ratelimit", "0");
    if (add_tap(links, GUEST_TAP, GATEWAY_MAC) < 0 ||
        link_join(links, GUEST_TAP, GATEWAY_ADDRESS GUEST_PREFIX, GUEST_ADDRESS, GUEST_MAC, false) <
            0)
        return -1;
    return link_join(links, GUEST_TAP, GATEWAY_ADDRESS6 "/64", GUEST_ADDRESS6, GUEST_MAC, false);
}

/* The addresses are the ones slirp gives itself and its client in its networks. */
static int set_up_slirp_side(struct links *links)
{
    if (add_tap(links, UPLINK, NULL) < 0 ||
        link_join(links, UPLINK, "192.0.0.228/25", "192.0.0.130", "52:55:c0:00:00:82", true) < 0)
        return -1;
    return link_join(links, UPLINK, "fd00::100/64", "fd00::2", "52:56:00:00:00:02", true);
}

static int enter_new_namespace(void)
{
    if (unshare(CLONE_NEWNET) == 0)
        return 0;
    return errno == EPERM ? unshare_as_root(CLONE_NEWNET) : fail_errno("cannot make a namespace");
}

static int keep(struct fds *fds, int fd)
{
    fds->fd[fds->count++] = fd;
    return fd < 0 ? -1 : 0;
}

/* Runs in a child, which makes the namespace, sends its descriptors back, and exits. */
static int build_namespace(void *context)
{
    const struct order *order = context;
    AUTO_FREE char *rules = policy_rules(order->settings, order->host);
    AUTO_CLOSE int outside = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    AUTO_LINKS struct links links = {0};
    struct fds fds = {0};
    int index = -1;

    if (enter_new_namespace() < 0 || !rules_load(rules) || links_open(&links) < 0 ||
        set_up_guest_side(&links) < 0 || (order->slirp && set_up_slirp_side(&links) < 0) ||
        (order->veth && (index = veth_attach(&links, outside, order->settings)) < 0))
        return -1;
    keep(&fds, open("/proc/self/ns/net", O_RDONLY));
    keep(&fds, open("/proc/self/ns/user", O_RDONLY));
    if (keep(&fds, refusals_open()) < 0)
        return -1;
    keep(&fds, open("/dev/null", O_WRONLY));
    if (order->settings->proxied &&
        (keep(&fds, inet_listen(GATEWAY_ADDRESS, SOCK_STREAM, &(int){PROXY_TCP_PORT})) < 0 ||
         keep(&fds, inet_listen(GATEWAY_ADDRESS, SOCK_DGRAM, &(int){PROXY_DNS_PORT})) < 0))
        return -1;
    bool has_ipv6 = file_number("/proc/sys/net/ipv6/conf/" GUEST_TAP "/disable_ipv6", "", 1) == 0;
    return message_send(RESULT_FD, json_make("{'index':%d,'ipv6':%b}", index, has_ipv6), &fds);
}

/*
 * slirp4netns can build its sandbox only as the root of some user namespace. It mounts over /tmp
 * for that, and makes only / private first. So where /tmp is a shared mount of its own, as under
 * systemd, root's would fail, and leave its mounts over the host's /tmp.
 */
static int prepare_sandbox(void *unused)
{
    bool root = geteuid() == 0;

    (void)unused;
    if (slot_adopt(&(struct slot){.fds.fd[SLOT_USERNS] = SLIRP_USERNS_FD}) < 0)
        return -1;
    if (root && (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0))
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
    AUTO_FREE char *mtu = xformat("--mtu=%d", GUEST_MTU);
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
        return -1;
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
               const struct host_view *host, double patience)
{
    bool uplink = policy_needs_uplink(settings), veth = settings->net.mode == NET_VETH;
    struct order order = {settings, host, uplink && !veth, uplink && veth};
    struct child builder;
    AUTO_CLOSE int ours = -1;
    AUTO_CLOSE int theirs = socket_pair(SOCK_SEQPACKET, &ours);

    *slot = (struct built_slot){.index = -1, .claim = -1};
    if (theirs < 0 || child_start(&builder, &(struct child_plan){.fds = (int[]){-1, -1, -1, theirs},
                                                                 .fd_count = RESULT_FD + 1,
                                                                 .prepare = build_namespace,
                                                                 .context = &order}) < 0)
        return -1;
    close_fd(&theirs);
    AUTO_JSON cJSON *result = message_receive(ours, &slot->fds, deadline_in(BUILD_SECONDS));
    child_kill(&builder);
    if (!result)
        return fail_context("the process that builds a slot");
    slot->index = json_int(result, "index", -1);
    slot->has_ipv6 = json_true(result, "ipv6");
    if (!order.veth)
        return order.slirp ? start_slirp(slot) : 0;
    veth_forget(settings, slot->index, patience); /* in case its addresses' last pool was killed */
    slot->claim = fcntl(slot->fds.fd[SLOT_NETNS], F_DUPFD_CLOEXEC, 0);
    return slot->claim < 0 ? fail_errno("cannot hold a slot") : 0;
}

void slot_demolish(struct built_slot *slot, const struct pool_settings *settings, double patience)
{
    fds_close(&slot->fds);
    if (slot->slirp.pid)
        child_wait(&slot->slirp, deadline_in(EXIT_SECONDS));
    if (slot->index >= 0)
        veth_forget(settings, slot->index, patience);
    close_fd(&slot->claim);
}

int slots_prepare(const struct pool_settings *settings)
{
    AUTO_FREE char *slirp = find_program("slirp4netns");

    if (access("/dev/net/tun", R_OK | W_OK) < 0)
        return fail(ERROR_UNSUPPORTED,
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
