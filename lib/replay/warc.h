/*
 * WARC files, of version 1.0 or 1.1. They are hostile input; a bad one is ERROR_INPUT.
 *
 * A record may only refer to another, in any file, so all are read before any is replayed.
 */
#pragma once

#include "replay/archive.h"

/* Zeroed, it is empty. */
struct warcs {
    struct warc_file *files;    /* the last first */
    struct warc_entry *entries; /* the records that matter, in order */
    size_t count;
};

bool warc_starts(const struct buf *text);

/* Takes over `text`, which is unpacked. Errors call it `name`. */
int warcs_add(struct warcs *warcs, const char *name, struct buf *text);

/* Adds every response. The archive borrows their bodies, so it must not outlast `warcs`. */
int warcs_replay(struct warcs *warcs, struct archive *archive);

void warcs_free(struct warcs *warcs);
