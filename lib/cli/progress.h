/* Counts a stage's lines, for its exit status and for a person at a terminal. */
#pragma once

#include "base/json.h"

/* Zeroed, it has counted nothing. */
struct stage_progress {
    size_t lines, failed;
    enum status status;
    size_t by_code[ERROR_CODES]; /* of those that failed */
    double began;
};

void stage_progress_add(struct stage_progress *progress, const cJSON *line);

/* These print only on a terminal. */
void stage_progress_show(const struct stage_progress *progress, size_t running);
void stage_progress_summary(const struct stage_progress *progress);
