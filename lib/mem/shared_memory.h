/* A golden's memory, for clones to map: its own file, or a sealed copy. Zero pages are holes. */
#pragma once

#include "base/sparse.h"
#include "golden/pack.h"

#include <pthread.h>
#include <stdatomic.h>

struct shared_memory {
    int fd;
    bool is_own_file;
    unsigned char *bytes; /* never read a page that is not filled: that would allocate it */
    size_t size, page_size, pages;
    unsigned char *filled; /* by page */

    /* For memory that lives elsewhere. */
    struct pack *pack;
    atomic_bool *arrived; /* by chunk */
    pthread_mutex_t fetching[16];
};

/* Each lasts as long as its process. The first copies nothing, and holds on to `file`. */
int shared_memory_map(struct shared_memory *shared, int file, size_t page_size);

/* `huge_file` takes the copy from the reserved pool of 2 MiB pages. */
int shared_memory_load(struct shared_memory *shared, int file, size_t page_size, bool huge_file);
int shared_memory_stream(struct shared_memory *shared, struct pack *pack, size_t page_size,
                         bool huge_file);

/* Makes sure that these pages have arrived. `filled` is good for them only after this. */
int shared_memory_need(struct shared_memory *shared, size_t page, size_t count);

double shared_memory_resident_bytes(const struct shared_memory *shared);
