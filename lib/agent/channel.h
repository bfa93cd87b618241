/* The host's end of the stream to a guest's agent. */
#pragma once

#include "agent/frame.h"
#include "cdp/cdp.h"

struct channel {
    int fd;
    struct buf in, out;
    struct buf cdp;             /* what the browser has said */
    bool reseeds, packs, twins; /* see AGENT_RESEEDS */

    /* Optional: done before each wait. It returns a descriptor whose input calls for it again. */
    struct side_job {
        int (*run)(void *context);
        void *context;
    } side;
};

/* Writes and reads what it can without waiting. */
int channel_pump(struct channel *channel);
short channel_events(const struct channel *channel);

/* As frame_take(), but it gathers CDP bytes itself, and fails if the browser has ended. */
int channel_take(struct channel *channel, struct frame *frame);

/* Sends a request that has strings for its payload, and waits until it is done. */
int channel_call(struct channel *channel, enum frame_type type, char *const *strings,
                 double deadline);

/* The same, with any payload that fits in a frame. */
int channel_call_with(struct channel *channel, enum frame_type type, const struct buf *payload,
                      double deadline);

/* Runs a command in a guest that has no client yet. A failure quotes its standard error. */
int channel_run(struct channel *channel, char *const *argv, double deadline);

/* Gives the guest the time and fresh randomness. */
int channel_greet(struct channel *channel, double deadline);

/* Queues leave for the browser to draw on demand, or its end. Other tabs are made without it. */
void channel_allow_on_demand(struct channel *channel, bool allowed);

/* These queue one message for the browser. The second frees `command`. */
void channel_send_cdp(struct channel *channel, const char *text);
void channel_post_cdp(struct channel *channel, cJSON *command);

/* For speaking to the browser directly. */
struct cdp_wire channel_wire(struct channel *channel);

void channel_close(struct channel *channel);
