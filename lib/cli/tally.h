/* Counts a stage's lines, for its exit status and for a person at a terminal. */
#pragma once

#include "base/json.h"

/* Zeroed, it has counted nothing. */
struct tally {
    size_t lines, failed;
    enum status status;
    cJSON *codes; /* how many failed with each */
    double began;
};

void tally_add(struct tally *tally, const cJSON *line);

/* These print only on a terminal. */
void tally_progress(const struct tally *tally, size_t running);
void tally_summary(const struct tally *tally);

void tally_free(struct tally *tally);
