/*
 * Lists of URLs as people save them: one to a line, or in a column of a spreadsheet's export. A
 * list may come from a stranger, so it gives http(s) URLs and nothing else.
 */
#pragma once

#include "urllist/csv.h"

enum { URLLIST_URL_MAX = 64 * KIB };

/* Zeroed, it is at its first line. */
struct urllist {
    struct csv csv;
};

/* A line's URL, which the caller frees: "" for a header or an empty row; NULL, with ERROR_INPUT. */
char *urllist_line(struct urllist *list, const char *text, size_t length);

/* The same for one URL alone, which may lack its scheme. */
char *urllist_web_url(const char *given);
