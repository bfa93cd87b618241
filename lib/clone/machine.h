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
#include "net/traffic.h"
#include "vmm/vm.h"

/* 0 leaves each to the golden's size. */
struct machine_limits {
    double cpus;
    int memory_mib;
};

struct machine {
    char *id;
    const char *phase; /* what it is doing, for error.stage */
    const char *warning;
    double answer_seconds; /* the seconds that its guest has for any one answer */
    struct slot slot;
    struct relay relay;
    struct traffic traffic;
    struct memory memory;
    struct cgroup cgroup;
    int disk;
    struct vm vm;
    struct channel channel;
    const struct standby_tab
        *standby;   /* the golden's standby tab, until something is done with it */
    cJSON *regions; /* where the VMM has a restored guest's memory */

    struct watchdog watchdog;
};

/* Zeroed but for its golden, it is empty. It must last while the machine starts. */
struct machine_order {
    const struct golden *golden;
    struct mem_settings mem; /* not needed for a boot */
    struct net_settings net;
    struct machine_limits limits;
    bool closed;       /* see slot_request() */
    cJSON *descriptor; /* gains "timing"; borrowed, and may be NULL */
};

#define AUTO_MACHINE_ORDER __attribute__((cleanup(machine_order_free)))

void machine_order_free(struct machine_order *order);

/* Call machine_release() even if these fail. Either returns with the agent connected. */
int machine_restore(struct machine *machine, const struct machine_order *order, double *since);

/* Boots from the golden's kernel and root. A console silent for `silence` s is a failure. */
int machine_boot(struct machine *machine, const struct machine_order *order, double silence,
                 double *since);

/* Sets the guest's clock and reseeds it. */
int machine_wake(struct machine *machine);

/* If the host has no IPv6, removes a woken guest's IPv6 route, or each connection would stall. */
int machine_fit_network(struct machine *machine, const struct golden *golden);

/* browser.c, once it is awake. The caller frees a tab's id. */
int machine_start_browser(struct machine *machine, const struct manifest_browser *browser);
char *machine_open_tab(struct machine *machine);
void machine_close_standby(struct machine *machine);

/* A pause of a restored machine, across which nothing said is lost. Wake it after it resumes. */
int machine_pause(struct machine *machine);
int machine_resume(struct machine *machine);

/* save.c: writes a restored machine as it is now into a golden's empty files, and lets it go on. */
enum { SAVED_STATE, SAVED_MEMORY, SAVED_DISK, SAVED_FILES };
int machine_save(struct machine *machine, const struct golden *golden, const struct fds *files);

/*
 * prepare_tab.c: does all that can be done before a request comes. A warm standby tab stays what it
 * is; otherwise this opens a blank tab, whose id it leaves in *target.
 */
int machine_prepare_tab(struct machine *machine, char **target);

/* After a failure: puts its true cause in the last error, if one is known, and returns -1. */
int machine_explain(struct machine *machine);

/* `teach` lets the working set learn from it. */
void machine_release(struct machine *machine, bool teach);
