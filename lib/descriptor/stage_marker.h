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

struct stage_marker {
    char *name; /* ours; NULL if we have none */
    int lock;
    struct strings upstream;
};

/* `passing` says whether a later filter may need ours. */
void stage_marker_begin(struct stage_marker *marker, bool passing);

/* Notes, and removes, the name in an input line; and puts ours in an output line. */
void stage_marker_take(struct stage_marker *marker, cJSON *request);
void stage_marker_pass(const struct stage_marker *marker, cJSON *request);

/* At the end of the input: fails if an earlier filter did not finish. */
int stage_marker_check(const struct stage_marker *marker);

void stage_marker_end(struct stage_marker *marker, bool finished);
