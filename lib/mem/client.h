/* A clone's hold on its golden's memory server. */
#pragma once

#include "mem/settings.h"
#include "vmm/vm.h"

struct memory {
    int server;
    int fd;        /* the server's sealed copy, or the golden's own file */
    int trace;     /* or -1 */
    char *warning; /* or NULL */
    bool trusted;  /* it has given the memory, and has not been seen to fail */
    bool attached, is_own_file;
};

/* Asks for the memory, and later waits for it. Call memory_release() even if these fail. */
int memory_request(struct memory *memory, const struct golden *golden,
                   const struct mem_settings *settings, const char *clone_id);
int memory_await(struct memory *memory, double deadline);

/* Returns the moves, as struct memory_client has them. */
cJSON *memory_attach(struct memory *memory, const struct child *vmm,
                     const struct memory_layout *layout, double deadline);

/* {"private_mib", "shared_mib", "faults"}, which the caller owns. */
cJSON *memory_usage(struct memory *memory);

/* Fails, with the reason, if the server has given up on this clone or has died. */
int memory_check(struct memory *memory);

/* Lets the server look at the clone, which must be stopped but still there, and `learn` from it. */
void memory_review(struct memory *memory, bool learn);
void memory_release(struct memory *memory);
