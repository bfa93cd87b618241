/* What browsers cost in memory, as more of them each hold a page open. */
#pragma once

#include "bench/environment.h"
#include "cdp/cdp.h"

/* The host's memory at one moment, in MiB. */
struct host_memory {
    double available; /* with the free pages that each CPU keeps, which MemAvailable leaves out */
    double shmem, kernel;
};

struct density {
    const struct environment *env;
    bool clones; /* else the host's browsers */
    struct host_memory empty;
    struct cdp **held;
    size_t count;
};

/* Ends every browser and server, so that the host is empty, and measures that. */
void density_begin(struct density *density, const struct environment *env, bool clones);

/* Adds a browser that shows the next page, and returns the members of a "point" line, which the
 * caller owns; "error" if it failed. */
cJSON *density_add(struct density *density);

void density_end(struct density *density);
