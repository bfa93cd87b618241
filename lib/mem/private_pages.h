/* The pages in which a clone differs from its golden. */
#pragma once

#include "base/json.h"

/* Writes the pages that a paused VMM has to itself over `file`, a copy of its golden's memory.
 * `regions` is an array as in Firecracker's handshake. */
int private_pages_copy(pid_t pid, const cJSON *regions, int file);

/* Sets those pages in `marks`, which has one for each page of that memory. */
int private_pages_mark(pid_t pid, const cJSON *regions, bool *marks);
