/* The keeper's side of `fc-clone exec`: each client's frames, to and from a stream of the agent's.
 */
#pragma once

#include "agent/channel.h"

#include <poll.h>

enum { STREAMS_MAX = 32 };

/* Zeroed, there are none. */
struct streams {
    unsigned last_id;
    struct stream {
        unsigned id; /* 0 when free */
        int fd;
        struct buf in, out;
    } each[STREAMS_MAX];
};

/* Returns the client's end of a new one. */
int streams_open(struct streams *streams);

/* Fills in STREAMS_MAX entries, and later acts on them. */
void streams_watch(const struct streams *streams, struct pollfd *fds);
void streams_serve(struct streams *streams, const struct pollfd *fds, struct channel *channel);

void streams_deliver(struct streams *streams, const struct frame *frame);

bool streams_are_idle(const struct streams *streams);

/* Bytes that clients have yet to take. */
size_t streams_backlog(const struct streams *streams);
