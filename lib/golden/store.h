/* Adding and removing goldens. A failure at any point leaves the old one whole. */
#pragma once

#include "golden/golden.h"

int golden_list(struct strings *names);

/* Whether there is one of this name, whole or not. */
bool golden_exists(const char *name);

/* A new, empty and locked folder, with no manifest yet. Closed unpublished, it is garbage. */
int golden_draft(struct golden *draft, const char *name);

int golden_publish(const struct golden *draft);
int golden_remove(const char *name);

/* Bytes of disk that were freed. */
struct garbage {
    double goldens, chunks;
};

/* Deletes the folders, and cached chunks, that nothing names or uses. It keeps the last error. */
struct garbage golden_collect(void);
