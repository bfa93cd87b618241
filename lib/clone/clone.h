/* One clone, as its keeper holds it: a machine, the ways in to it, and its state. */
#pragma once

#include "base/message.h"
#include "clone/cdp_session.h"
#include "clone/ending.h"
#include "clone/exec_streams.h"
#include "clone/gateway.h"
#include "clone/settings.h"
#include "clone/state.h"
#include "clone/transfers.h"
#include "job/job.h"

/* Of the keeper's own commands to the browser, whose replies no client is to see. */
enum { CLONE_COMMAND_ID = -2000000000 };

/* Zeroed but for its golden, it is in CLONE_STARTING. */
struct clone {
    const struct golden *golden;
    enum clone_state state;
    struct machine machine;

    struct clone_terms terms;
    const struct job *job; /* a leased clone ends when its channel is hung up */
    const cJSON *descriptor;
    double born, heard; /* the times of its line, and of its client's last message */
    double look_at;     /* when to see again whether its line has got through */
    int seconds_unclaimed;
    int clients; /* so far */
    enum ending ending;

    struct gateway gateway;
    struct cdp_session session;
    struct exec_streams streams;
    const struct clone_filter *filter; /* or NULL */
    void *filter_state;
    struct transfers transfers;
    struct fds askers; /* of the control socket, who wait for the list of tabs */
    char *socket_name;
    int control, stop;
    int remover;            /* an `fc-clone rm` that waits for the end */
    struct strings refused; /* destinations, since its client came */
    size_t scanned;         /* of the browser's bytes, known to hold no NUL */
};

void clone_move(struct clone *clone, enum clone_event event);

/* Once the machine is awake: opens its gateway and its control socket. */
int clone_open(struct clone *clone);

/* These put "clone" in the descriptor, which must last. `target` may be NULL. */
void clone_set_prepared(struct clone *clone, cJSON *descriptor);
void clone_offer(struct clone *clone, const struct job *job, const char *target,
                 const struct clone_terms *terms);

/* Each passes a message on, as if the other side had just sent it. The first may change `text`. */
void clone_pass_to_client(struct clone *clone, char *text, size_t length);
void clone_tell_client(struct clone *clone, const cJSON *message);
void clone_tell_browser(struct clone *clone, const cJSON *command);

/* The folder that is shared with its present client, or NULL. */
const char *clone_share(const struct clone *clone);

/* Its line for `fc-clone ls`, which the caller owns. */
cJSON *clone_describe(const struct clone *clone);

/* Destroys it, in any state. */
void clone_close(struct clone *clone);
