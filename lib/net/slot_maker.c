#include "net/slot_maker.h"

#include <linux/if.h>
#include <linux/if_tun.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/privilege.h"
#include "base/tcp.h"
#include "base/thread.h"
#include "base/wait.h"
#include "net/guest.h"
#include "net/link.h"
#include "net/refusal.h"
#include "net/rules.h"
#include "net/veth.h"

enum { ORDERS_FD = 3, MAKE_SECONDS = 60 };

/* What comes with an order. It is in a file, since the rules can be longer than a message. */
enum { ORDER_FILE, ORDER_ANSWER, ORDER_FDS };

static struct child maker;
static int orders = -1;

static int add_tap(struct links *links, const char *name, const char *mac)
{
    struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
    AUTO_CLOSE int fd = open("/dev/net/tun", O_RDWR | O_CLOEXEC);

    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    /* The guest's is given to its VMM's group: some kernels let nobody attach to an unowned tap. */
    if (fd < 0 || ioctl(fd, TUNSETIFF, &request) < 0 || ioctl(fd, TUNSETPERSIST, 1) < 0 ||
        (!strcmp(name, GUEST_TAP) && ioctl(fd, TUNSETGROUP, (unsigned long)nobody_gid()) < 0))
        return fail_errno("cannot make a tap");
    if ((net_sysctls_are_read_only() ? link_configure_to_forward : link_configure)(links, name) < 0)
        return -1;
    return link_up(links, name, GUEST_MTU, mac);
}

/* A new namespace inherits the host's IPv4 settings, so each that matters is set. */
static int set_sysctls(struct links *links)
{
    if (file_poke("/proc/sys/net/ipv4/conf/all/rp_filter", "0") < 0 ||
        file_poke("/proc/sys/net/ipv4/icmp_ratemask", "0") < 0 || links_forward(links) < 0)
        return -1;
    file_poke("/proc/sys/net/ipv6/icmp/ratelimit", "0");
    return 0;
}

/*
 * Unless a sysctl says otherwise, the kernel sends a guest one ICMP error a second, and a page
 * would wait for each request that is refused. It does not count those that it routes to lo. So
 * they are routed there, until the slot's rules mark them, and that routes them again.
 */
static int lift_icmp_limit(struct links *links)
{
    if (link_up(links, "lo", 0, NULL) < 0 || link_remove_address(links, "lo", "127.0.0.1/8") < 0)
        return -1;
    links_loop_unmarked_icmp(links, GATEWAY_ADDRESS6, GUEST_ADDRESS6); /* IPv6 may be off */
    return links_loop_unmarked_icmp(links, GATEWAY_ADDRESS, GUEST_ADDRESS);
}

static int set_up_guest_side(struct links *links)
{
    bool has_sysctls = !net_sysctls_are_read_only();

    if ((has_sysctls && set_sysctls(links) < 0) || add_tap(links, GUEST_TAP, GATEWAY_MAC) < 0 ||
        link_join(links, GUEST_TAP, GATEWAY_ADDRESS GUEST_PREFIX, GUEST_ADDRESS, GUEST_MAC, false) <
            0 ||
        link_join(links, GUEST_TAP, GATEWAY_ADDRESS6 "/64", GUEST_ADDRESS6, GUEST_MAC, false) < 0)
        return -1;
    return has_sysctls ? 0 : lift_icmp_limit(links);
}

/*
 * The addresses are the ones slirp gives itself and its client in its networks. The kernel is left
 * to ask for slirp's MAC, so that the guest's packet is never the first. Until slirp has had one,
 * or has run for a second, it has not read its clock, and a UDP socket expires before its answer.
 */
static int set_up_slirp_side(struct links *links)
{
    if (add_tap(links, UPLINK, NULL) < 0 ||
        link_join(links, UPLINK, "192.0.0.228/25", "192.0.0.130", NULL, true) < 0)
        return -1;
    return link_join(links, UPLINK, "fd00::100/64", "fd00::2", NULL, true);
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

static int make(const struct fds *given)
{
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", given->fd[ORDER_FILE]);
    AUTO_JSON cJSON *order = json_load(AT_FDCWD, path);
    AUTO_CLOSE int outside = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    AUTO_LINKS struct links links = {0};
    __attribute__((cleanup(pool_settings_free))) struct pool_settings settings = {0};
    struct fds fds = {0};
    int index = -1;

    if (!order || pool_settings_read(&settings, json_get(order, "settings")) < 0)
        return -1;
    bool uplink = json_true(order, "uplink"), veth = settings.net.mode == NET_VETH;
    if (enter_new_namespace() < 0 || !rules_load(json_string(order, "rules", "")) ||
        links_open(&links) < 0 || set_up_guest_side(&links) < 0 ||
        (uplink && !veth && set_up_slirp_side(&links) < 0) ||
        (uplink && veth && (index = veth_attach(&links, outside, &settings)) < 0))
        return -1;
    keep(&fds, open("/proc/self/ns/net", O_RDONLY));
    keep(&fds, open("/proc/self/ns/user", O_RDONLY));
    if (keep(&fds, refusals_open()) < 0)
        return -1;
    keep(&fds, open("/dev/null", O_WRONLY));
    if (settings.proxied &&
        (keep(&fds, inet_listen(GATEWAY_ADDRESS, SOCK_STREAM, &(int){PROXY_TCP_PORT})) < 0 ||
         keep(&fds, inet_listen(GATEWAY_ADDRESS, SOCK_DGRAM, &(int){PROXY_DNS_PORT})) < 0))
        return -1;
    bool has_ipv6 = file_number("/proc/sys/net/ipv6/conf/" GUEST_TAP "/disable_ipv6", "", 1) == 0;
    return message_send(given->fd[ORDER_ANSWER],
                        json_make("{'index':%d,'ipv6':%b}", index, has_ipv6), &fds);
}

static void start_making(const struct fds *given)
{
    pid_t pid = fork();

    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        alarm(MAKE_SECONDS);
    }
    if (pid < 0 ? fail_errno("cannot start a process") : pid == 0 && make(given) < 0)
        message_send_error(given->fd[ORDER_ANSWER]);
    if (pid == 0)
        _exit(0);
}

/* With the signal ignored they would vanish too, but their CPU time would be counted nowhere. */
static void reap(int unused)
{
    int saved = errno;

    (void)unused;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = saved;
}

static int take_orders(void *unused)
{
    (void)unused;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap, .sa_flags = SA_RESTART}, NULL);
    limits_raise();
    if (chdir("/") < 0)
        return -1;
    for (;;) {
        AUTO_FDS struct fds given = {0};
        AUTO_JSON cJSON *order = message_receive(ORDERS_FD, &given, NO_DEADLINE);
        if (!order && !error_is_shortage())
            return 0;
        if (given.count == ORDER_FDS)
            start_making(&given);
    }
}

/* The next client then starts a new pool. */
static void *end_with_maker(void *unused)
{
    wait_fd(maker.pidfd, POLLIN, NO_DEADLINE);
    _exit(STATUS_FAILED);
    return unused;
}

int slot_maker_start(void)
{
    AUTO_CLOSE int theirs = socket_pair(SOCK_SEQPACKET, &orders);
    struct child_plan plan = {.fds = (int[]){-1, -1, -1, theirs},
                              .fd_count = ORDERS_FD + 1,
                              .background = true,
                              .prepare = take_orders};

    close(stop_signals()); /* they are the pool's to handle, and a new thread inherits that */
    return theirs < 0 || child_start(&maker, &plan) < 0 ? -1 : thread_detach(end_with_maker, NULL);
}

cJSON *slot_maker_make(const struct pool_settings *settings, const struct host_view *host,
                       struct fds *fds)
{
    AUTO_FREE char *rules = policy_rules(settings, host);
    AUTO_JSON cJSON *order = json_make("{'rules':%s,'uplink':%b,'settings':%j}", rules,
                                       policy_needs_uplink(settings), settings->described);
    AUTO_CLOSE int file = json_to_file(order);
    AUTO_CLOSE int ours = -1;
    AUTO_CLOSE int theirs = file < 0 ? -1 : socket_pair(SOCK_SEQPACKET, &ours);

    if (theirs < 0 ||
        message_send(orders, cJSON_CreateObject(), &(struct fds){{file, theirs}, ORDER_FDS}) < 0)
        return NULL;
    close_fd(&theirs);
    return message_receive(ours, fds, deadline_in(MAKE_SECONDS));
}
