/*
 * A pack: one file of a golden, cut into 2 MiB chunks, each compressed with zlib and written one
 * after another. Its entry in an index is
 *
 *   {"pack": NAME, "size": BYTES, "chunks": [[SHA256, COMPRESSED LENGTH] or null, ...]}
 *
 * where the hash is of the plain bytes, and null is a chunk of zeros, which is not stored.
 */
#pragma once

#include "golden/golden.h"

#define PACK_CHUNK (2 * MIB)

struct pack {
    char *url;
    size_t size, count;
    struct chunk {
        char sha256[65]; /* "" for zeros */
        size_t offset, length;
    } * chunks;
};

/* Writes a file's pack into the folder `out`, and returns its entry, which the caller owns. */
cJSON *pack_write(int dir, const char *file, int out);

/* Checks an entry, which may be a stranger's. `base` is the URL of the pack's folder. */
struct pack *pack_open(const cJSON *entry, const char *base);
struct pack *pack_open_lazy(const struct golden *golden);
void pack_free(struct pack *pack);

/* Appends one chunk, checked, from the host's cache or by a Range request; nothing for zeros. */
int pack_fetch(const struct pack *pack, size_t index, struct buf *into);

/* Downloads all of it, checked, into a sparse file. This needs no Range requests. */
int pack_download(const struct pack *pack, int to);
