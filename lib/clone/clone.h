/* One clone, as its keeper holds it: a machine, the ways in to it, and its state. */
#pragma once

#include "base/message.h"
#include "clone/clients.h"
#include "clone/ending.h"
#include "clone/exec_streams.h"
#include "clone/settings.h"
#include "clone/state.h"
#include "clone/transfers.h"
#include "job/job.h"

/* Zeroed but for its golden, it is in CLONE_STARTING. */
struct clone {
    const struct golden *golden;
    enum clone_state state;
    struct machine machine;

    struct clone_terms terms;
    const struct job *job; /* a leased clone ends when its channel is hung up */
    const cJSON *descriptor;
    double born, heard; /* the times of its line, and of a client's last message */
    double look_at;     /* when to see again whether its line has got through */
    int seconds_unclaimed;
    enum ending ending;

    struct gateway gateway;
    struct clients clients;
    struct exec_streams streams;
    const struct clone_filter *filter; /* or NULL */
    void *filter_state;
    struct transfers transfers;
    struct fds askers; /* of the control socket, who wait for the list of tabs */
    int *holders;      /* likewise, who keep it from being idle until they hang up */
    size_t holder_count;
    char *socket_name;
    int control, stop;
    int remover;            /* an `fc-clone rm` that waits for the end */
    struct strings refused; /* destinations, since it last had no client */
    size_t scanned;         /* of the browser's bytes, known to hold no NUL */
};

void clone_move(struct clone *clone, enum clone_event event);

/* Once the machine is awake: opens its gateway and its control socket. */
int clone_open(struct clone *clone);

/* These put "clone" in the descriptor, which must last. `target` may be NULL. */
void clone_set_prepared(struct clone *clone, cJSON *descriptor);
void clone_offer(struct clone *clone, const struct job *job, const char *target,
                 const struct clone_terms *terms);

/* Whether it takes clients beside its first, and can be watched. */
bool clone_takes_several(const struct clone *clone);

/* Each passes a message on, as if the other side had just sent it. */
void clone_tell_client(struct clone *clone, const cJSON *message);
void clone_tell_browser(struct clone *clone, struct clone_client *from, const cJSON *command);

/* The folder that is shared with this client, or NULL. */
const char *clone_share(const struct clone *clone, const struct clone_client *client);

/* Its line for `fc-clone ls`, which the caller owns. */
cJSON *clone_describe(const struct clone *clone);

/* Destroys it, in any state. */
void clone_close(struct clone *clone);
