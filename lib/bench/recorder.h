/* What a record says about the measurement itself. */
#pragma once

#include "bench/environment.h"

/*
 * Starts the record. `settings`, which it frees, are kept over the options as given, and `at_once`
 * is how many browsers will be busy at a time.
 */
int recorder_begin(struct environment *env, const char *kind, cJSON *settings, int at_once);

/* Adds a line, which it frees, with the time and the load. */
int recorder_add(const struct environment *env, const char *type, cJSON *line);

/* Ends the record, which marks it as whole. */
int recorder_end(struct environment *env);
