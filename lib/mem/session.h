/* One clone's memory, as its server sees it. Each session has a thread to itself. */
#pragma once

#include "base/json.h"
#include "mem/settings.h"
#include "mem/shared_memory.h"
#include "mem/working_set.h"

enum { REGIONS_MAX = 16 };

struct region {
    uint64_t address;    /* in the VMM */
    size_t first, count; /* in pages of the shared memory */
};

struct fault_counts {
    double faults, prefaulted, whole_blocks;
    double fault_ms, fault_cpu_ms, prefault_ms, prefault_cpu_ms;
};

/* Set the fields down to `staging`, zero the rest, and call session_begin(). */
struct session {
    struct shared_memory *shared;
    enum memory_mode mode;
    pid_t pid;
    int pidfd, pagemap, faults; /* borrowed; any may be -1 where it is not needed */
    struct buf *order;          /* gathers the pages that faulted, as uint32_t; or NULL */
    uint64_t staging;           /* see struct memory_layout */

    struct region regions[REGIONS_MAX];
    size_t region_count;
    unsigned char *plan;    /* by page */
    unsigned char *removed; /* by page: given up by the guest, and zero from then on */
    size_t next;            /* the first page not yet prefaulted */
    struct fault_counts counts;
};

/* Checks `regions`, an array as in Firecracker's handshake, and starts with an empty plan. */
int session_begin(struct session *session, const cJSON *regions);
void session_end(struct session *session);

/* Fills in SEEN_ bits by page. SEEN_WRITTEN takes longer, and is there only with `compare`. */
int session_inspect(const struct session *session, unsigned char *seen, bool compare);

/* The region that holds a page, or NULL; and the page's address in the VMM, or 0. */
const struct region *session_region(const struct session *session, size_t page);
uint64_t session_address(const struct session *session, size_t page);
