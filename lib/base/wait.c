#include "base/wait.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>

double clock_ms(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static _Atomic double last_read, skipped;

double now_ms(void)
{
    double before, now;

    do {
        before = skipped;
        now = clock_ms(CLOCK_MONOTONIC) - before;
    } while (before != skipped);
    last_read = now;
    return now;
}

/* Nothing says when the stop began, so the clock goes on from its last reading. */
static void on_continue(int unused)
{
    (void)unused;
    skipped = clock_ms(CLOCK_MONOTONIC) - last_read;
}

void clock_skip_stops(bool skip)
{
    last_read = clock_ms(CLOCK_MONOTONIC);
    sigaction(
        SIGCONT,
        &(struct sigaction){.sa_handler = skip ? on_continue : SIG_DFL, .sa_flags = SA_RESTART},
        NULL);
    skipped = 0;
}

double deadline_in(double seconds)
{
    return now_ms() + seconds * 1e3;
}

int wait_any(struct pollfd *fds, size_t count, double deadline)
{
    /* Unused entries too count against the limit on descriptors. */
    while (count && fds[count - 1].fd < 0)
        fds[--count].revents = 0;
    for (;;) {
        double left = deadline - now_ms();
        int ready = poll(fds, count, left <= 0 ? 0 : (int)MIN(left + 1, 1e9));
        if (ready > 0)
            return ready;
        if (ready < 0 && errno != EINTR)
            return fail_errno("cannot wait on %zu descriptors", count);
        if (now_ms() >= deadline)
            return 0;
    }
}

int wait_ready(struct pollfd *fds, size_t count, double deadline, const char *late)
{
    int ready = wait_any(fds, count, deadline);
    return ready == 0 ? fail(ERROR_TIMEOUT, "%s", late) : MIN(ready, 0);
}

int wait_fd(int fd, short events, double deadline)
{
    return wait_ready(&(struct pollfd){fd, events, 0}, 1, deadline, "no answer in time");
}

bool fd_is_ready(int fd, short events)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, events, 0}, 1, 0)) > 0;
}

ssize_t wait_read(int fd, struct buf *into, double deadline)
{
    for (;;) {
        /* A peer that never stops sending must not carry the wait past its deadline. */
        if (now_ms() > deadline)
            return fail(ERROR_TIMEOUT, "no answer in time");
        if (wait_fd(fd, POLLIN, deadline) < 0)
            return -1;
        ssize_t got = buf_read(into, fd);
        if (got >= 0)
            return got;
        if (errno == ECONNRESET)
            return 0;
        if (errno != EAGAIN)
            return fail_errno("read");
    }
}

int write_all(int fd, const void *bytes, size_t length, double deadline)
{
    for (const char *next = bytes; length;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, next, length));
        if (put < 0 && errno != EAGAIN)
            return fail_errno("write");
        if (put < 0 && wait_fd(fd, POLLOUT, deadline) < 0)
            return -1;
        if (put > 0) {
            next += put;
            length -= (size_t)put;
        }
    }
    return 0;
}

void set_nonblocking(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

int stop_signals(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGHUP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}
