/* One sealed copy of a golden's memory, in a memfd. Zero pages are holes. */
#pragma once

#include "base/sparse.h"
#include "golden/pack.h"

#include <pthread.h>
#include <stdatomic.h>

struct store {
    int fd;
    unsigned char *bytes; /* never read a page that is not filled: that would allocate it */
    size_t size, page_size, pages;
    unsigned char *filled; /* by page */

    /* For memory that lives elsewhere. */
    struct pack *pack;
    atomic_bool *arrived; /* by chunk */
    pthread_mutex_t fetching[16];
};

/* A store lasts as long as its process. `huge_file` puts it in 2 MiB pages itself. */
int store_load(struct store *store, int file, size_t page_size, bool huge_file);
int store_stream(struct store *store, struct pack *pack, size_t page_size, bool huge_file);

/* Makes sure that these pages have arrived. `filled` is good for them only after this. */
int store_need(struct store *store, size_t page, size_t count);

double store_resident_bytes(const struct store *store);
