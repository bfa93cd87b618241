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

/* As file_replace(), for less than 4 GiB. */
int gzip_replace(const char *path, const void *bytes, size_t length);
