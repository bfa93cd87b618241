/* Where a filter's requests come from: operands, --urls, --retry or standard input. */
#pragma once

#include "base/options.h"
#include "descriptor/input.h"

extern const struct option_spec reader_options[];

/*
 * The key of the one line that is not a request. A filter that had input, and rightly skipped all
 * of it, writes this to a pipe, so that the last stage does not take silence for a failure.
 */
#define READER_IDLE "nothing_to_do"

struct reader {
    int fd; /* to poll; -1 once all of it has been read */
    const struct strings *operands;
    size_t next_operand;
    bool retry;
    off_t left; /* bytes to read, or -1 for all */
    double count;
    size_t skipped; /* lines that need no work */
    bool begun;
    struct buf packed; /* a gzipped list, until all of it is there */
    struct input input;
};

int reader_open(struct reader *reader, const cJSON *options, const struct strings *operands);

/* One read, when `fd` is ready. */
int reader_read(struct reader *reader);

/* The next request, numbered and with its URL checked, or NULL until more is read. */
cJSON *reader_next(struct reader *reader);

void reader_close(struct reader *reader);
