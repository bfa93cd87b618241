/* Waiting for events. A deadline is a time on now_ms()'s clock; missing it is ERROR_TIMEOUT. */
#pragma once

#include "base/buf.h"

#include <math.h>
#include <poll.h>
#include <time.h>

/* For a wait that only its peer can bound: a user's input, or a connection that holds a thing. */
#define NO_DEADLINE ((double)INFINITY)

double clock_ms(clockid_t clock);
double now_ms(void);
double deadline_in(double seconds);

/* Whether now_ms() stands still while this process is stopped, as by Ctrl-Z. It starts afresh. */
void clock_skip_stops(bool skip);

/* The number of descriptors that are ready, 0 at the deadline, or -1. */
int wait_any(struct pollfd *fds, size_t count, double deadline);

/* These fail at the deadline; the first with the message `late`. */
int wait_ready(struct pollfd *fds, size_t count, double deadline, const char *late);
int wait_fd(int fd, short events, double deadline);

/* It neither waits nor sets an error. A hang-up counts, whatever the `events`. */
bool fd_is_ready(int fd, short events);

/* Appends what arrives next: the count, 0 at the end of the stream, or -1. */
ssize_t wait_read(int fd, struct buf *into, double deadline);

/* Writes everything. The deadline bounds non-blocking descriptors only. */
int write_all(int fd, const void *bytes, size_t length, double deadline);

void set_nonblocking(int fd);

/* Blocks SIGINT, SIGTERM and SIGHUP, and returns a descriptor that reports them. */
int stop_signals(void);
