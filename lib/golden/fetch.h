/* HTTP downloads, through libcurl. Failures are ERROR_FETCH. */
#pragma once

#include "base/buf.h"

enum { FETCH_TRIES = 3 };

typedef int fetch_sink(void *context, const char *bytes, size_t length);

/* One try at `length` bytes from `offset`; or, with `length` 0, at the whole of it. */
int fetch(const char *url, size_t offset, size_t length, fetch_sink *sink, void *context);

/* A sink for a struct buf, which takes up to 16 MiB. */
int fetch_to_buf(void *buf, const char *bytes, size_t length);
