/* Where a filter's requests come from: its input, or with --follow a crawl that starts there. */
#pragma once

#include "descriptor/reader.h"
#include "descriptor/stage_marker.h"

/* Zeroed, it is ready to be opened. Poll reader.fd, and call reader_read(), until that is -1. */
struct source {
    struct reader reader;
    struct crawl *crawl; /* or NULL */
    char *first_origin;
};

int source_open(struct source *source, const cJSON *options, const struct strings *operands);
void source_close(struct source *source);

/* Reads the results of earlier rounds, if the options have --follow. */
int source_follow(struct source *source, const cJSON *options);

/* A request, which the caller owns, or NULL. `marker` sees the lines that start a crawl. */
cJSON *source_next(struct source *source, struct stage_marker *marker);

/* Whether it had input, so that giving no request means that the work is done. */
bool source_had_nothing_to_do(const struct source *source);
