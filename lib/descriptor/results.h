/* A file of results, read whole before any work begins. */
#pragma once

#include "base/json.h"

/*
 * Calls `visit` on each result. A file that does not exist yet is empty, and a line that a crash
 * cut short is told to `on_cut`. It fails with ERROR_USAGE, also for a file of requests.
 */
int results_read(const char *path, void (*visit)(void *context, const cJSON *result), void *context,
                 void (*on_cut)(long line));
