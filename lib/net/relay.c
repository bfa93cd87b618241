#include "net/relay.h"

#include "base/http.h"
#include "base/privilege.h"
#include "base/tcp.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/wait.h"
#include "net/dns.h"
#include "net/proxy.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <linux/netfilter_ipv4.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>

#define FIRST_NAME 0xf0000001U /* in PROXY_NAMES */

enum { TCP_FD = 3, DNS_FD, ERRORS_FD };
enum { NAMES_MAX = 8192, CONNECTIONS_MAX = 400, CONNECT_SECONDS = 60, IDLE_SECONDS = 600 };

static struct url proxy;
static char *names[NAMES_MAX];
static atomic_uint name_count, connections;

/* A name that the proxy would read as an address, or as its own, would slip past the policy. */
static uint32_t address_for(const char *name, void *unused)
{
    const char *dot = strrchr(name, '.');
    unsigned index = 0;

    (void)unused;
    if (!dot || !isalpha((unsigned char)dot[1]) || !strcmp(dot, ".localhost"))
        return 0;
    while (index < name_count && strcmp(names[index], name) != 0)
        index++;
    if (index == NAMES_MAX)
        return 0;
    if (index == name_count) {
        names[index] = xstrdup(name);
        name_count++;
    }
    return FIRST_NAME + index;
}

static char *target_of(int guest, int *port)
{
    struct sockaddr_in aimed;

    if (getsockopt(guest, SOL_IP, SO_ORIGINAL_DST, &aimed, &(socklen_t){sizeof aimed}) < 0)
        return NULL;
    uint32_t index = ntohl(aimed.sin_addr.s_addr) - FIRST_NAME;
    char text[INET_ADDRSTRLEN];
    *port = ntohs(aimed.sin_port);
    if (index < name_count)
        return xstrdup(names[index]);
    return index <= UINT16_MAX ? NULL
                               : xstrdup(inet_ntop(AF_INET, &aimed.sin_addr, text, sizeof text));
}

/* One direction of a connection. */
struct flow {
    int from, to;
    struct buf pending;
    size_t allowed; /* how much more may be read */
    bool watch;     /* the proxy's response has yet to be checked */
};

static int advance(struct flow *flow)
{
    if (flow->allowed && (flow->watch || !flow->pending.length)) {
        ssize_t got = buf_read(&flow->pending, flow->from);
        if (got < 0 && errno != EAGAIN)
            return 1;
        if (got == 0)
            shutdown(flow->to, SHUT_WR);
        size_t taken = got < 0 ? 0 : MIN((size_t)got, flow->allowed);
        flow->pending.length -= got < 0 ? 0 : (size_t)got - taken;
        flow->allowed = got ? flow->allowed - taken : 0;
    }
    if (flow->watch && flow->pending.length < strlen("HTTP/1.1 407 "))
        return !flow->allowed;
    if (flow->watch && proxy_check_response(flow->pending.data) < 0)
        return -1;
    flow->watch = false;
    return buf_flush(&flow->pending, flow->to) < 0;
}

static int carry(struct flow flows[2])
{
    while (flows[1].allowed || flows[1].pending.length) {
        struct pollfd watched[2];
        for (int i = 0; i < 2; i++) {
            int state = advance(&flows[i]);
            if (state)
                return MIN(state, 0);
            watched[i] = flows[i].pending.length && !flows[i].watch
                             ? (struct pollfd){flows[i].to, POLLOUT, 0}
                             : (struct pollfd){flows[i].allowed ? flows[i].from : -1, POLLIN, 0};
        }
        if (watched[1].fd < 0 || wait_any(watched, 2, deadline_in(IDLE_SECONDS)) <= 0)
            break;
    }
    return 0;
}

/* If the guest opens with a plain request, rewrites it in place for an HTTP proxy. */
static bool forward_plain(struct flow *up, const char *host, int port, double deadline)
{
    size_t body;

    if (wait_read(up->from, &up->pending, deadline) <= 0 ||
        !isupper((unsigned char)*up->pending.data))
        return false;
    AUTO_FREE char *head = http_read_head(up->from, &up->pending, deadline);
    if (!head)
        return false;
    AUTO_FREE char *rewritten = proxy_rewrite(&proxy, head, host, port, &body);
    struct buf all = {0};
    size_t early = rewritten ? MIN(body, up->pending.length) : up->pending.length;

    buf_add_text(&all, rewritten ? rewritten : head);
    buf_add(&all, up->pending.data, early);
    buf_free(&up->pending);
    up->pending = all;
    up->allowed = rewritten ? body - early : SIZE_MAX;
    return rewritten;
}

static int relay_one(int guest, struct flow flows[2])
{
    double deadline = deadline_in(CONNECT_SECONDS);
    int port;
    AUTO_FREE char *host = target_of(guest, &port);

    if (!host)
        return 0;
    if (proxy_is_http(&proxy) && port != 443) {
        flows[1].watch = forward_plain(&flows[0], host, port, deadline);
        if (!flows[0].pending.length)
            return 0; /* opened ahead, and never used */
    }
    AUTO_CLOSE int upstream = flows[1].watch
                                  ? proxy_connect(&proxy, deadline)
                                  : proxy_tunnel(&proxy, host, port, &flows[1].pending, deadline);
    flows[0].to = flows[1].from = upstream;
    return upstream < 0 ? -1 : carry(flows);
}

static void *attend(void *argument)
{
    int guest = thread_fd(argument);
    struct flow flows[2] = {{.from = guest, .allowed = SIZE_MAX},
                            {.to = guest, .allowed = SIZE_MAX}};

    if (relay_one(guest, flows) < 0)
        dprintf(ERRORS_FD, "%.400s\n", error_message());
    close(guest);
    buf_free(&flows[0].pending);
    buf_free(&flows[1].pending);
    connections--;
    return NULL;
}

static int be_relay(void *url)
{
    pid_t parent = getppid();

    if (url_parse(url, &proxy) < 0 || become_nobody(is_real_root(), private_uid()) < 0 ||
        prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        return -1;
    for (;;) {
        struct pollfd watched[] = {{TCP_FD, POLLIN, 0}, {DNS_FD, POLLIN, 0}};

        if (wait_any(watched, COUNT(watched), NO_DEADLINE) < 0)
            return -1;
        if (watched[1].revents)
            dns_serve(DNS_FD, address_for, NULL);
        int guest = watched[0].revents ? tcp_accept(TCP_FD) : -1;
        if (guest < 0)
            continue;
        if (connections >= CONNECTIONS_MAX) {
            close(guest);
            continue;
        }
        connections++;
        if (thread_attend(attend, guest) < 0)
            connections--;
    }
}

int relay_start(struct relay *relay, const struct slot *slot, const char *url)
{
    int errors[2];

    if (pipe2(errors, O_CLOEXEC | O_NONBLOCK) < 0)
        return fail_errno("cannot make a pipe");
    AUTO_CLOSE int ours = errors[0];
    AUTO_CLOSE int theirs = errors[1];
    int fds[] = {-1, -1, -1, slot->fds.fd[SLOT_PROXY_TCP], slot->fds.fd[SLOT_PROXY_DNS], theirs};
    if (child_start(&relay->process, &(struct child_plan){.fds = fds,
                                                          .fd_count = COUNT(fds),
                                                          .background = true,
                                                          .prepare = be_relay,
                                                          .context = (void *)url}) < 0)
        return -1;
    relay->errors = take_fd(&ours);
    return 0;
}

const char *relay_last_error(struct relay *relay)
{
    AUTO_BUF struct buf lines = {0};

    if (relay->process.pid && buf_read(&lines, relay->errors) > 0) {
        lines.data[lines.length - 1] = '\0';
        const char *last = strrchr(lines.data, '\n');
        free(relay->last_error);
        relay->last_error = xstrdup(last ? last + 1 : lines.data);
    }
    return relay->last_error;
}

void relay_stop(struct relay *relay)
{
    if (relay->process.pid)
        close(relay->errors);
    child_kill(&relay->process);
    free(TAKE(relay->last_error));
}
