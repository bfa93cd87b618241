/* Files that may be gzipped. Apart from file.h, so that only their users link zlib. */
#pragma once

#include "base/buf.h"

/* Appends the plain bytes. It fails with ERROR_INPUT, whose message does not name the file. */
int gzip_read(const char *path, size_t limit, struct buf *into);

/* Likewise, from bytes in memory. */
int gzip_unpack(const struct buf *packed, size_t limit, struct buf *into);

static inline bool gzip_starts(const char *bytes, size_t length)
{
    return length >= 2 && !memcmp(bytes, "\x1f\x8b", 2);
}

/* Appends less than 4 GiB as one gzip member. */
int gzip_pack(const void *bytes, size_t length, struct buf *into);

/* Likewise, as file_replace(). */
int gzip_replace(const char *path, const void *bytes, size_t length);
