/*
 * Reading MHTML. Chromium opens it only from a disk of its own, so here it is taken apart.
 */
#pragma once

#include "base/buf.h"

enum { MHTML_PARTS_MAX = 10000 };

/* Zeroed, it is empty. The first part is the page. */
struct mhtml {
    struct mhtml_part {
        char *type;          /* in lower case, without parameters */
        char *location, *id; /* its two addresses, the second as a cid: URL; "" where it has none */
        struct buf body;
    } * parts;
    size_t count;
};

/* Fails with ERROR_INPUT or ERROR_TOO_LARGE. The caller frees `archive` either way. */
int mhtml_read(const struct buf *file, struct mhtml *archive);
void mhtml_free(struct mhtml *archive);
