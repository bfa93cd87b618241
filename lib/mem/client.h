/* A clone's hold on its golden's memory server. */
#pragma once

#include "base/options.h"
#include "golden/golden.h"
#include "vmm/vm.h"

/* The keys of a descriptor's "mem". */
extern const struct option_spec mem_options[];

enum memory_mode memory_mode_named(const char *name);

/* Checks a descriptor's "mem", or NULL, against what this golden and this user can do, and
 * returns a copy with defaults, which the caller owns. */
cJSON *mem_settings(const cJSON *mem, const struct golden *golden);

/* Creates the file that "trace" names, if any, and makes its path absolute. */
int mem_anchor_trace(cJSON *mem);

struct memory {
    int server;
    int fd;        /* the sealed memfd */
    int trace;     /* or -1 */
    char *warning; /* or NULL */
    bool attached;
};

/* Asks for the memory, and later waits for it. Call memory_release() even if these fail. */
int memory_request(struct memory *memory, const struct golden *golden, const cJSON *settings,
                   const char *clone_id);
int memory_await(struct memory *memory, double deadline);

int memory_attach(struct memory *memory, const struct child *vmm, const cJSON *regions, int faults,
                  double deadline);

/* {"private_mib", "shared_mib", "faults"}, which the caller owns. */
cJSON *memory_usage(struct memory *memory);

/* Fails, with the reason, if the server has given up on this clone or has died. */
int memory_check(struct memory *memory);

/* Lets the server look at the clone, which must be stopped but still there, and `learn` from it. */
void memory_review(struct memory *memory, bool learn);
void memory_release(struct memory *memory);
