/* A VMM's pages, as /proc/PID/pagemap shows them. */
#pragma once

#include "base/json.h"

#define PRESENT (1ULL << 63)
#define SWAPPED (1ULL << 62)
#define FILE_BACKED (1ULL << 61)
#define EXCLUSIVE (1ULL << 56)

/* Writes the pages that a paused VMM has to itself over `file`, a copy of its golden's memory.
 * `regions` is an array as in Firecracker's handshake. */
int pagemap_copy_private(pid_t pid, const cJSON *regions, int file);
