/*
 * Where a server's clones get their pages. The sealed copy has huge pages, and so is the faster,
 * but making it takes longer than a whole request. So the first clones map the golden's own file,
 * and the copy is made beside them, once it looks like being repaid.
 */
#pragma once

#include "golden/golden.h"
#include "mem/shared_memory.h"

struct sources {
    size_t pages, page_size;

    /* The rest is private. */
    struct shared_memory own_file, copy;
    bool huge_file, own_file_will_do;
    pthread_mutex_t copying;
    atomic_bool has_copy, has_begun;
};

/* They last as long as their process. The second is for the memory file of any snapshot. */
int sources_open(struct sources *sources, const struct golden *golden);
int sources_open_file(struct sources *sources, const char *path, size_t page_size);

/* Begins the copy on another thread, unless that has been done. */
void sources_begin_copy(struct sources *sources);

/* The best that can be had without waiting, if any can; or NULL. */
struct shared_memory *sources_best(struct sources *sources);

/* The copy, which this makes or waits for; or NULL. */
struct shared_memory *sources_copy(struct sources *sources);

double sources_resident_bytes(const struct sources *sources);
