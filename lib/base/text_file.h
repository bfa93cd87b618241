/*
 * Users' files as text, however they were saved. Lists are read line by line as they arrive, in
 * UTF-8 or UTF-16 and with any line ends. Other files are UTF-8, perhaps after a byte order mark.
 */
#pragma once

#include "base/file.h"

#include <iconv.h>

enum { LINE_BYTES_MAX = 16 * MIB };

/* Zeroed, it is at the start of its text. */
struct lines {
    bool ended;  /* set by the caller: no more will be fed */
    long number; /* of lines dropped so far */

    bool chosen;     /* its first bytes have shown the encoding */
    iconv_t decoder; /* NULL for UTF-8 */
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

/* All the text so far, from the next line on, for a reader that does not go by lines. */
struct buf lines_take_rest(struct lines *lines);

void lines_free(struct lines *lines);

/* Narrows `text` to what is between its spaces, visible or not; or makes such a copy. */
void lines_trim(const char **text, size_t *length);
char *lines_trimmed(const char *text, size_t length);

/* Every line of a file, which must be text, and not the empty file that a failed export leaves. */
int lines_load(const char *path, struct strings *into);

/* The same, joined by newlines. The caller frees it. */
char *text_file_load(const char *path);

/* The length of the byte order mark that these bytes begin with, or 0. */
size_t text_file_mark_length(const char *bytes, size_t length);

/* Where the first word is, past blanks, line ends and marks. */
const char *text_file_skip_blanks(const char *text);
