/* A byte queue: append at the back, drop from the front. A zeroed one is empty. */
#pragma once

#include "base/scope.h"

#include <sys/types.h>

struct buf {
    char *data; /* followed by a NUL once anything was added */
    size_t length;
    char *base;
    size_t capacity;
};

#define AUTO_BUF __attribute__((cleanup(buf_free)))

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_add_text(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2);
void buf_drop(struct buf *buf, size_t length);
void buf_free(struct buf *buf);

/* Appends all of `from`, and empties it. Into an empty buffer, nothing is copied. */
void buf_move(struct buf *into, struct buf *from);

/* Room for `more` bytes at the back, of which buf_commit() then adds those that were written. */
char *buf_reserve(struct buf *buf, size_t more);
void buf_commit(struct buf *buf, size_t length);

/* The contents as a string that the buffer owns, or that the caller frees. Never NULL. */
const char *buf_text(const struct buf *buf);
char *buf_take(struct buf *buf);

/* One read(2) onto the back, with its result. */
ssize_t buf_read(struct buf *buf, int fd);

/* The same, but it keeps no room for the next read. Hundreds of roomy buffers that come and go
 * make a sparse heap, of which ever more pages are touched. */
ssize_t buf_read_snug(struct buf *buf, int fd);

/* Writes from the front as much as a non-blocking descriptor takes. -1, with errno, if it broke. */
int buf_flush(struct buf *buf, int fd);
