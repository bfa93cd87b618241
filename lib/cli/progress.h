/* Counts a stage's lines, for its exit status and for a person at a terminal. */
#pragma once

#include "base/json.h"

/* Zeroed, it has counted nothing. */
struct progress {
    size_t lines, failed;
    enum status status;
    size_t by_code[ERROR_CODES]; /* of those that failed */
    double began;
};

void progress_add(struct progress *progress, const cJSON *line);

/* These print only on a terminal. */
void progress_show(const struct progress *progress, size_t running);
void progress_summary(const struct progress *progress);
