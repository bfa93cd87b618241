/*
 * Reads a filter's input as people save it, and as it arrives: URLs among comments and blank lines,
 * a spreadsheet's export, a sitemap, and JSON objects that may span lines.
 */
#pragma once

#include "base/json.h"
#include "base/text_file.h"
#include "urllist/sitemap.h"
#include "urllist/urllist.h"

/* Zeroed, it is at the start of its input. The caller feeds `lines`. */
struct input {
    bool urls_only;
    void (*on_cut)(long line); /* if set, a result that was cut short is told to it, and skipped */
    struct lines lines;
    struct urllist list;
    bool begun; /* it has had a line that is not blank */
    struct sitemap *sitemap;
    long line; /* where the last request began */

    cJSON *titles; /* the bad lines so far, while a header may yet follow them; or NULL */
    cJSON *due;    /* requests to give before any more is read; or NULL */

    struct buf object; /* the lines so far of a JSON object */
    long depth;
};

/*
 * The next request, which the caller owns, or NULL until more is fed. A bad line gives a request
 * that has "error", "line" and "input", and never a "url" that a retry could trust.
 */
cJSON *input_next(struct input *input);

void input_free(struct input *input);
