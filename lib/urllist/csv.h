/* The rows of a list of URLs, which may be a spreadsheet's export. */
#pragma once

#include "base/scope.h"

#include <sys/types.h>

enum { CSV_ROW_MAX = 256 * KIB };

/* Zeroed, it has seen no row. */
struct csv {
    bool begun;     /* set by the caller: a row has had a URL, so no header follows */
    char separator; /* 0 unless a header had several cells */
    size_t column;  /* of the URL */
    int headers;    /* rows so far that looked like one; the last counts */
};

/*
 * The cell that should be a URL, which the caller frees: "" for a header or an empty row, and NULL,
 * with ERROR_INPUT, for a row that cannot be read.
 */
char *csv_cell(struct csv *csv, const char *row);

/*
 * The length of the row that `text` starts with, if a quoted cell takes that over several lines;
 * else 0; or -1 if more text must come to tell.
 */
ssize_t csv_row_length(const struct csv *csv, const char *text, size_t length, bool ended);
