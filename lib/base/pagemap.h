/* A process's pages, as /proc/PID/pagemap shows them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRESENT (1ULL << 63)
#define SWAPPED (1ULL << 62)
#define FILE_BACKED (1ULL << 61)
#define EXCLUSIVE (1ULL << 56)
#define FRAME_NUMBER ((1ULL << 55) - 1) /* shown only to root */

/* Reads the entries of `count` pages from `address` on. */
int pagemap_read(int pagemap, uint64_t address, uint64_t *entries, size_t count);

/* Whether a page is no longer, or never was, that of a file. */
bool pagemap_is_private(uint64_t entry);
