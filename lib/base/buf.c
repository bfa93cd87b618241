#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

char *buf_reserve(struct buf *buf, size_t more)
{
    size_t dropped = buf->base ? (size_t)(buf->data - buf->base) : 0;
    size_t needed = buf->length + more + 1;

    if (!buf->base || dropped + needed > buf->capacity) {
        if (dropped)
            memmove(buf->base, buf->data, buf->length);
        if (!buf->base || needed + needed / 2 > buf->capacity) {
            buf->capacity = 2 * needed;
            buf->base = xrealloc(buf->base, buf->capacity);
        }
        buf->data = buf->base;
    }
    return buf->data + buf->length;
}

void buf_commit(struct buf *buf, size_t length)
{
    buf->length += length;
    buf->data[buf->length] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    char *room = buf_reserve(buf, length);
    if (length)
        memcpy(room, bytes, length);
    buf_commit(buf, length);
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    char *text;
    va_list args;

    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        abort();
    buf_add(buf, text, (size_t)length);
    free(text);
}

void buf_drop(struct buf *buf, size_t length)
{
    if (!length)
        return;
    buf->data += length;
    buf->length -= length;
}

void buf_free(struct buf *buf)
{
    free(buf->base);
    *buf = (struct buf){0};
}

void buf_move(struct buf *into, struct buf *from)
{
    struct buf spare = *into;

    if (into->length) {
        buf_add(into, from->data, from->length);
        buf_drop(from, from->length);
    } else {
        *into = *from;
        *from = spare;
    }
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    buf_reserve(buf, 0);
    char *text = memmove(buf->base, buf->data, buf->length);
    text[buf->length] = '\0';
    *buf = (struct buf){0};
    return text;
}

ssize_t buf_read(struct buf *buf, int fd)
{
    char *room = buf_reserve(buf, 64 * KIB);
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, 64 * KIB));

    buf_commit(buf, got > 0 ? (size_t)got : 0);
    return got;
}

ssize_t buf_read_snug(struct buf *buf, int fd)
{
    AUTO_BUF struct buf block = {0};
    ssize_t got = buf_read(&block, fd);

    if (got > 0)
        buf_add(buf, block.data, block.length);
    return got;
}

int buf_flush(struct buf *buf, int fd)
{
    while (buf->length) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, buf->data, buf->length));
        if (put < 0)
            return errno == EAGAIN ? 0 : -1;
        buf_drop(buf, (size_t)put);
    }
    return 0;
}
