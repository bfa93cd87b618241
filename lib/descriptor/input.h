/*
 * Reads a filter's input as people save it, and as it arrives: any line ends, UTF-8 or UTF-16,
 * comments, a spreadsheet's header and quotes, and JSON objects that span lines.
 */
#pragma once

#include "base/json.h"

enum { INPUT_RECORD_MAX = 16 * MIB, INPUT_URL_MAX = 64 * KIB };

/* Zeroed, it is at the start of its input. */
struct input {
    bool urls_only;
    bool ended; /* set by the caller: no more will be fed */

    enum { INPUT_UNKNOWN, INPUT_UTF8, INPUT_UTF16LE, INPUT_UTF16BE } encoding;
    struct buf raw, text;
    size_t scanned; /* bytes of `text` known to hold no line end */
    bool after_return, discarding, past_header;
    long line;

    struct buf object; /* the lines so far of a JSON object */
    long object_line, depth;
};

void input_feed(struct input *input, const char *bytes, size_t length);

/*
 * The next request, which the caller owns, or NULL until more is fed. A bad line gives a request
 * that has "error", "line" and "input", and never a "url" that a retry could trust.
 */
cJSON *input_next(struct input *input);

void input_free(struct input *input);
