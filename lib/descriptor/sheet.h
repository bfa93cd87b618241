/* The rows of a list of URLs, which may be a spreadsheet's export. */
#pragma once

#include "base/scope.h"

/* Zeroed, it has seen no row. */
struct sheet {
    bool begun;
    char separator; /* 0 unless a header had several cells */
    size_t column;  /* of the URL */
};

/*
 * The cell that should be a URL, which the caller frees: "" for a header or an empty row, and NULL,
 * with error "input", for a row that cannot be read.
 */
char *sheet_cell(struct sheet *sheet, const char *row);
