/* The keeper's side of `fc-clone exec`: it relays frames between each client and the agent. */
#pragma once

#include "agent/channel.h"

#include <poll.h>

enum { STREAMS_MAX = 32 };

/* Zeroed, there are none. */
struct exec_streams {
    unsigned last_id;
    struct stream {
        unsigned id; /* 0 when free */
        int fd;
        struct buf in, out;
    } each[STREAMS_MAX];
};

/* Returns the client's end of a new one. */
int exec_streams_open(struct exec_streams *streams);

/* Fills in STREAMS_MAX entries, and later acts on them. */
void exec_streams_watch(const struct exec_streams *streams, struct pollfd *fds);
void exec_streams_serve(struct exec_streams *streams, const struct pollfd *fds,
                        struct channel *channel);

void exec_streams_deliver(struct exec_streams *streams, const struct frame *frame);

bool exec_streams_are_idle(const struct exec_streams *streams);

/* Bytes that clients have yet to take. */
size_t exec_streams_backlog(const struct exec_streams *streams);
