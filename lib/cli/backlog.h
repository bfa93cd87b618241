/*
 * What a stage has to write, in order, to its standard output and error. A last stage must go on
 * claiming clones while its reader is slow, so it cannot wait in write(2).
 */
#pragma once

#include "base/buf.h"

struct backlog {
    int streams[3]; /* by standard descriptor: ours for it, which does not block if it is a pipe */
    struct piece *first, **last;
    size_t bytes;
    bool has_written;
};

void backlog_open(struct backlog *backlog);
void backlog_close(struct backlog *backlog);

/* `stream` is STDOUT_FILENO or STDERR_FILENO. It frees `text`. */
void backlog_add(struct backlog *backlog, int stream, char *text);

/* The descriptor to poll for room, or -1 if nothing waits. */
int backlog_fd(const struct backlog *backlog);

/* Writes what there is room for, or `all`. Only standard output can fail; errno then says how. */
int backlog_flush(struct backlog *backlog, bool all);
