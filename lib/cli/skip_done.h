/* The requests that a results file shows to have succeeded. */
#pragma once

#include "base/json.h"

/* Zeroed, it is empty. */
struct skip_done {
    void *digests; /* a tsearch(3) tree */
};

/* A file that does not exist yet is empty, and a line that a crash cut short is not done. */
int skip_done_load(struct skip_done *done, const char *path);
bool skip_done_has(const struct skip_done *done, const cJSON *request);
void skip_done_free(struct skip_done *done);

/* For `on_cut` in struct input. */
void skip_done_warn_of_cut(long line);
