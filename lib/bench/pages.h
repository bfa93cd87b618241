/* The pages that a measurement asks for, and the replay server that answers. */
#pragma once

#include "base/json.h"

/* Appends a copy of `model` to `requests` for each page of the file `urls`, or of `operands`. */
int pages_read(const char *urls, const struct strings *operands, const cJSON *model,
               cJSON *requests);

/* Appends the paths of a corpus's captures. */
void pages_find_captures(const char *corpus, struct strings *captures);

/* Starts a replay server that lingers, and points the requests at it, each within `seconds`. */
int pages_replay(cJSON *requests, const struct strings *captures, const char *log, int linger,
                 double seconds);
