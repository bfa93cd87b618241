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

double now_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC);
}

double deadline_in(double seconds)
{
    return now_ms() + seconds * 1e3;
}

int wait_any(struct pollfd *fds, size_t count, double deadline)
{
    for (;;) {
        double left = deadline - now_ms();
        int ready = poll(fds, count, left <= 0 ? 0 : (int)MIN(left + 1, 1e9));
        if (ready > 0)
            return ready;
        if (now_ms() >= deadline)
            return 0;
    }
}

int wait_fd(int fd, short events, double deadline)
{
    struct pollfd watched = {.fd = fd, .events = events};
    return wait_any(&watched, 1, deadline) ? 0 : fail("timeout", "no answer in time");
}

ssize_t wait_read(int fd, struct buf *into, double deadline)
{
    for (;;) {
        /* A peer that never stops sending must not carry the wait past its deadline. */
        if (now_ms() > deadline)
            return fail("timeout", "no answer in time");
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
