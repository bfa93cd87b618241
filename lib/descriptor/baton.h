/*
 * Tells a filter whether the one before it finished.
 *
 * A pipe ends the same way whether its writer finished or was killed, and every output line is a
 * request, so there is no room for a trailer. Instead a filter that writes to a pipe makes a file
 * in the run folder, names it in each line, and removes it when it has answered everything.
 */
#pragma once

#include "base/file.h"
#include "base/json.h"

struct baton {
    char *name; /* ours; NULL if we have none */
    int lock;
    struct names upstream;
};

/* `passing` says whether a later filter may need ours. */
void baton_begin(struct baton *baton, bool passing);

/* Notes, and removes, the name in an input line; and puts ours in an output line. */
void baton_take(struct baton *baton, cJSON *request);
void baton_pass(const struct baton *baton, cJSON *request);

/* At the end of the input: fails if an earlier filter did not finish. */
int baton_check(const struct baton *baton);

void baton_end(struct baton *baton, bool finished);
