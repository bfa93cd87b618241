/*
 * Everything that makes up one running guest: slot, memory, cgroup, disk, VM and agent.
 *
 * Starting one may move this process into a user namespace for good, so a process starts only one.
 */
#pragma once

#include "agent/channel.h"
#include "clone/watchdog.h"
#include "mem/client.h"
#include "net/relay.h"

extern const struct option_spec machine_options[];

struct machine {
    char *id;
    const char *step; /* what it is doing, for error.stage */
    const char *warning;
    double patience; /* the seconds that its guest has for any one answer */
    struct slot slot;
    struct relay relay;
    struct memory memory;
    struct cgroup cgroup;
    int disk;
    struct vm vm;
    struct channel channel;
    const cJSON *standby; /* the golden's standby tab, until something is done with it */
    cJSON *regions;       /* where the VMM has a restored guest's memory */

    struct watchdog watchdog;
};

struct machine_order {
    const struct golden *golden;
    cJSON *request;       /* gives "mem" and "net", and gets them filled in, and "timing" */
    const cJSON *options; /* by machine_options */
    bool closed;          /* see slot_request() */
};

/* Call machine_release() even if these fail. Either returns with the agent connected. */
int machine_restore(struct machine *machine, const struct machine_order *order, double *since);

/* Boots from the golden's kernel and root. A console silent for `silence` s is a failure. */
int machine_boot(struct machine *machine, const struct machine_order *order, double silence,
                 double *since);

/* Sets the guest's clock and reseeds it. */
int machine_wake(struct machine *machine);

/* browser.c, once it is awake. `browser` is a manifest's. The caller frees a tab's id. */
int machine_start_browser(struct machine *machine, const cJSON *browser);
char *machine_open_tab(struct machine *machine);
void machine_close_standby(struct machine *machine);

/* A pause of a restored machine, across which nothing said is lost. Wake it after it resumes. */
int machine_pause(struct machine *machine);
int machine_resume(struct machine *machine);

/* save.c: writes a restored machine as it is now into a golden's empty files, and lets it go on. */
enum { SAVED_STATE, SAVED_MEMORY, SAVED_DISK, SAVED_FILES };
int machine_save(struct machine *machine, const struct golden *golden, const struct fds *files);

/* rehearse.c: as machine_open_tab(), but it does all that can be done before a request comes. */
char *machine_prepare_tab(struct machine *machine);

/* After a failure: puts its true cause in the last error, if one is known, and returns -1. */
int machine_explain(struct machine *machine);

/* `teach` lets the working set learn from it. */
void machine_release(struct machine *machine, bool teach);
