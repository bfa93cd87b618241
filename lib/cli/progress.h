/* Counts a stage's lines, for its exit status and for a person at a terminal. */
#pragma once

#include "base/json.h"

/* Zeroed, it has counted nothing. */
struct stage_progress {
    size_t lines, failed;
    enum status status;
    struct {
        char code[32]; /* a user's own filter may have codes of its own */
        size_t lines;
    } failures[2 * ERROR_CODES];
    double began;
};

void stage_progress_add(struct stage_progress *progress, const cJSON *line);

/* These print only on a terminal. */
void stage_progress_show(const struct stage_progress *progress, size_t running);
void stage_progress_summary(const struct stage_progress *progress);
