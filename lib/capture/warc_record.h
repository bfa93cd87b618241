/* Writing one record of a WARC 1.1. No text given here can end a line, or a record. */
#pragma once

#include "base/buf.h"

/* Zeroed, it is empty. */
struct warc_record {
    struct buf fields; /* its own, but for its id, length and digests */
    struct buf head;   /* of the HTTP message in it, if it has one, less the empty line */
};

#define AUTO_WARC_RECORD __attribute__((cleanup(warc_record_free)))

/* Appends a line to either of those. Control characters become spaces, and a field whose name is no
 * token is left out. */
void warc_add_line(struct buf *lines, const char *format, ...) PRINTF(2);
void warc_add_field(struct buf *lines, const char *name, const char *value);

/* The caller frees these: a new record's id, and `text` with what cannot stand in a URI escaped. */
char *warc_new_id(void);
char *warc_escape(const char *text);

/* Appends it to `file` as a gzip member. */
int warc_record_write(const struct warc_record *record, const char *id, const struct buf *payload,
                      struct buf *file);
void warc_record_free(struct warc_record *record);
