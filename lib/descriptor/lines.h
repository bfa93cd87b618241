/* Text as people save it, line by line as it arrives: UTF-8 or UTF-16, with any line ends. */
#pragma once

#include "base/file.h"

enum { LINE_BYTES_MAX = 16 * MIB };

/* Zeroed, it is at the start of its text. */
struct lines {
    bool ended;  /* set by the caller: no more will be fed */
    long number; /* of lines dropped so far */

    enum { LINES_UNKNOWN, LINES_UTF8, LINES_UTF16LE, LINES_UTF16BE } encoding;
    struct buf raw, text;
    size_t scanned; /* bytes of `text` known to hold no line end */
    bool after_return, discarding;
};

void lines_feed(struct lines *lines, const char *bytes, size_t length);

/*
 * The next line, in UTF-8 unless it is broken, or NULL until more is fed. It stays the next until
 * it is dropped. Of a line longer than LINE_BYTES_MAX, only enough is given to show that.
 */
const char *lines_peek(struct lines *lines, size_t *length);
void lines_drop(struct lines *lines);

void lines_free(struct lines *lines);

/* Narrows `text` to what is between its spaces, visible or not; or makes such a copy. */
void lines_trim(const char **text, size_t *length);
char *lines_trimmed(const char *text, size_t length);

/* Every line of a file, which must be text, and not the empty file that a failed export leaves. */
int lines_load(const char *path, struct strings *into);
