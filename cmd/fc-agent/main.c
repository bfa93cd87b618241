#include "agent.h"

#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Some versions of it need sys/socket.h first. */
#include <linux/vm_sockets.h>

enum { BACKLOG_MAX = MIB, PORT_SECONDS = 60 };
enum { HOST, LISTENER, CHILDREN, FROM_BROWSER, TO_BROWSER, COMMANDS };

static struct {
    int fd, listener;
    struct buf in, out;
    bool hushed;
} host = {-1, -1};

static struct browser browser = {.to = -1, .from = -1};

/* The port's device appears a little after its driver has loaded. */
static int open_port(void)
{
    AUTO_CLOSE int watch = inotify_init1(IN_CLOEXEC);
    AUTO_BUF struct buf events = {0};
    double deadline = deadline_in(PORT_SECONDS);

    inotify_add_watch(watch, "/dev", IN_CREATE);
    do {
        AUTO_STRINGS struct strings devices = folder_names(AT_FDCWD, "/dev");
        for (size_t i = 0; i < devices.count && host.fd < 0; i++) {
            AUTO_FREE char *path = xformat("/dev/%s", devices.item[i]);
            if (starts_with(path, "/dev/vport"))
                host.fd = open(path, O_RDWR | O_CLOEXEC);
        }
    } while (host.fd < 0 && wait_read(watch, &events, deadline) > 0);
    if (host.fd < 0)
        return fail_context("no console port");
    /* A write blocks until the host's end is open; before that, a read would look like its end. */
    frame_add(&host.out, FRAME_CDP, 0, NULL, 0);
    int result = buf_flush(&host.out, host.fd);
    set_nonblocking(host.fd);
    return result < 0 ? fail_errno("cannot write to the console port") : 0;
}

static int listen_on_vsock(void)
{
    struct sockaddr_vm address = {
        .svm_family = AF_VSOCK, .svm_cid = VMADDR_CID_ANY, .svm_port = AGENT_VSOCK_PORT};

    host.listener = socket(AF_VSOCK, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(host.listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(host.listener, 1) < 0)
        return fail_errno("cannot listen on vsock");
    return 0;
}

static void hang_up(void)
{
    close_fd(&host.fd);
    buf_free(&host.in);
    buf_free(&host.out);
}

/* A snapshot resets the connection, so each clone's host makes a new one. */
static void accept_host(void)
{
    struct sockaddr_vm peer = {0};
    AUTO_CLOSE int fd = accept4(host.listener, (struct sockaddr *)&peer, &(socklen_t){sizeof peer},
                                SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (fd >= 0 && peer.svm_cid == VMADDR_CID_HOST) {
        hang_up();
        host.fd = take_fd(&fd);
    }
}

static void reply(int result)
{
    const char *message =
        result < 0 ? error_message() : AGENT_RESEEDS " " AGENT_PACKS " " AGENT_TWINS;

    frame_add(&host.out, result < 0 ? FRAME_FAILED : FRAME_DONE, 0, message, strlen(message));
    buf_flush(&host.out, host.fd);
}

static void handle(const struct frame *frame)
{
    if (frame->type == FRAME_HELLO) {
        host.hushed = false;
        reply(snapshot_resume(frame));
    } else if (frame->type == FRAME_HUSH) {
        host.hushed = true;
        reply(freezer_freeze());
    } else if (frame->type == FRAME_AWAIT_RENDERERS) {
        reply(renderers_await_none());
    } else if (frame->type == FRAME_PACK) {
        reply(pack_pages(frame) < 0 ? -1 : snapshot_catch_up());
    } else if (frame->type == FRAME_ON_DEMAND) {
        on_demand_allow(browser.pid, frame->length && *frame->payload);
    } else if (frame->type == FRAME_QUIESCE_TWINS && on_demand_check() < 0) {
        reply(-1);
    } else if (frame->type == FRAME_CDP) {
        buf_add(&browser.pending, frame->payload, frame->length);
    } else if (frame->type == FRAME_BROWSER || frame->type == FRAME_QUIESCE ||
               frame->type == FRAME_QUIESCE_WARM || frame->type == FRAME_QUIESCE_TWINS) {
        size_t renderers =
            frame->type == FRAME_QUIESCE_TWINS ? 2 : frame->type == FRAME_QUIESCE_WARM;
        AUTO_STRINGS struct strings strings = frame_unpack(frame->payload, frame->length);
        reply(frame->type == FRAME_BROWSER ? browser_start(&browser, strings.item)
                                           : snapshot_prepare(&strings, renderers));
    } else {
        commands_handle(frame, &host.out);
    }
}

static void hear_host(void)
{
    ssize_t got = buf_read(&host.in, host.fd);
    struct frame frame;

    if (got == 0 || (got < 0 && errno != EAGAIN))
        hang_up();
    while (frame_take(&host.in, &frame) > 0)
        handle(&frame);
}

static void hear_browser(void)
{
    static char bytes[64 * KIB];
    ssize_t got = read(browser.from, bytes, sizeof bytes);

    if (got > 0)
        frame_add(&host.out, FRAME_CDP, 0, bytes, (size_t)got);
    else if (got == 0)
        close_fd(&browser.from);
}

static void reap(int signals)
{
    struct signalfd_siginfo info;
    int status;

    if (read(signals, &info, sizeof info) < 0)
        return;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == browser.pid)
            frame_add(&host.out, FRAME_BROWSER_ENDED, 0, NULL, 0);
        commands_reaped(pid, status, &host.out);
    }
}

static int turn(int signals)
{
    bool may_read = host.out.length < BACKLOG_MAX && !host.hushed;
    struct pollfd fds[COMMANDS + COMMANDS_MAX * FDS_PER_COMMAND] = {
        [HOST] = {host.fd, host.out.length ? POLLIN | POLLOUT : POLLIN, 0},
        [LISTENER] = {host.listener, POLLIN, 0},
        [CHILDREN] = {host.hushed ? -1 : signals, POLLIN, 0},
        [FROM_BROWSER] = {may_read ? browser.from : -1, POLLIN, 0},
        [TO_BROWSER] = {browser.pending.length ? browser.to : -1, POLLOUT, 0}};

    commands_watch(fds + COMMANDS, may_read);
    if (wait_any(fds, COUNT(fds), NO_DEADLINE) < 0)
        return -1;
    commands_serve(fds + COMMANDS, &host.out);
    if (fds[HOST].revents & ~POLLOUT)
        hear_host();
    if (fds[LISTENER].revents)
        accept_host();
    if (fds[FROM_BROWSER].revents && !host.hushed)
        hear_browser();
    if (fds[CHILDREN].revents && !host.hushed)
        reap(signals);
    if (buf_flush(&browser.pending, browser.to) < 0)
        buf_free(&browser.pending);
    if (buf_flush(&host.out, host.fd) < 0)
        hang_up();
    return 0;
}

int main(void)
{
    const char *channel = getenv("fcvm_channel"); /* from the kernel's command line */
    sigset_t children;

    if (getpid() != 1 || !channel) {
        fputs("fc-agent: this is the init of fcvm's guests, not a command\n", stderr);
        return STATUS_USAGE;
    }
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    int signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);

    if (boot_system() == 0 && boot_network() == 0 &&
        (!strcmp(channel, "vsock") ? listen_on_vsock() : open_port()) == 0) {
        fputs(AGENT_LISTENING "\n", stderr);
        while (turn(signals) == 0)
            continue;
    }
    fprintf(stderr, "fc-agent: %s\n", error_message());
    return reboot(RB_AUTOBOOT);
}
