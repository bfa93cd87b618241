/* Strings: Unicode, encodings, and text made safe to show. The caller frees returned strings. */
#pragma once

#include "base/buf.h"

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* The length of the well-formed UTF-8 character at `bytes`, or 0. `point` may be NULL. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *point);
bool utf8_valid(const char *bytes, size_t length);
void utf8_add(struct buf *buf, uint32_t point);

/* A copy for a terminal: control characters other than newline, and broken bytes, become '?'. */
char *text_printable(const char *bytes, size_t length);

/* Now, as 2001-02-03T04:05:06Z. */
char *text_utc_now(void);

/* OpenSSL has base64 too, but would take longer to load than a request takes to start. */
char *hex_encode(const void *bytes, size_t length);
char *base64_encode(const void *bytes, size_t length);
int base64_decode(const char *text, struct buf *into);

/* Escapes everything in a path but unreserved characters and '/'; and the reverse. */
char *percent_encode(const char *path);
void percent_decode(const char *text, size_t length, struct buf *into);

void random_bytes(void *bytes, size_t length);
char *random_hex(size_t bytes);

/* Compares in time that does not depend on where they differ. */
bool secret_equal(const char *given, const char *secret);
