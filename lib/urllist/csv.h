/* The rows of a list of URLs, which may be a spreadsheet's export. */
#pragma once

#include "base/scope.h"

/* Zeroed, it has seen no row. */
struct csv {
    bool begun;
    char separator; /* 0 unless a header had several cells */
    size_t column;  /* of the URL */
};

/*
 * The cell that should be a URL, which the caller frees: "" for a header or an empty row, and NULL,
 * with ERROR_INPUT, for a row that cannot be read.
 */
char *csv_cell(struct csv *csv, const char *row);
