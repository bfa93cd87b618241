/* Files in which zero pages are holes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { PAGE = 4096, HUGE_PAGE = 2 * 1024 * 1024, BLOCK_PAGES = HUGE_PAGE / PAGE };

bool all_zero(const void *bytes, size_t length);

typedef int sparse_visit(void *context, size_t offset, const void *bytes, size_t length);

/* Calls `visit` on each run of pages that are not zero: in `bytes`, or in a whole file. */
int sparse_scan(const void *bytes, size_t length, size_t offset, sparse_visit *visit,
                void *context);
int sparse_scan_file(int fd, sparse_visit *visit, void *context);

/* A visitor that writes to the descriptor that `context` points at. */
int sparse_write(void *context, size_t offset, const void *bytes, size_t length);

/* Copies a whole file into an empty one. */
int sparse_copy(int from, int to);
