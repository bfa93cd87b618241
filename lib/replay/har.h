/* HAR files, gzipped or not. They are hostile input; a bad one is ERROR_INPUT. */
#pragma once

#include "base/json.h"

#define CAPTURE_MAX (2047 * MIB) /* of a file, unpacked */

typedef int har_visit(const cJSON *entry, void *context);

/*
 * Calls `visit`, if it is not NULL, on each entry in turn, and returns the rest of the document,
 * which the caller owns. Only one entry is ever held as JSON, so there may be any number.
 */
cJSON *har_parse(const char *bytes, size_t length, har_visit *visit, void *context);
cJSON *har_read(const char *path, har_visit *visit, void *context);

/* Reads a body that the HAR at `path` keeps in a file in or below its own folder. */
int har_read_beside(const char *path, const char *name, struct buf *body);

/* Replaces `path`, gzipped if that ends in .gz. */
int har_write(const char *path, const cJSON *har);

/* Takes over a HAR of one page, and adds it to *all, which starts as NULL. */
void har_gather(cJSON **all, cJSON *har);
