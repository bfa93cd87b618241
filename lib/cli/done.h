/* The requests that a results file shows to have succeeded. */
#pragma once

#include "base/json.h"

/* Zeroed, it is empty. */
struct done {
    void *digests; /* a tsearch(3) tree */
};

/* A file that does not exist yet is empty, and a line that a crash cut short is not done. */
int done_load(struct done *done, const char *path);
bool done_has(const struct done *done, const cJSON *request);
void done_free(struct done *done);
