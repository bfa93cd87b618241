/* A robots.txt, as RFC 9309 defines it, with Crawl-delay. It is hostile input. */
#pragma once

#include "base/buf.h"
#include "base/strings.h"

#define ROBOTS_AGENT "fcvm"

enum { ROBOTS_FILE_MAX = 64 * MIB, ROBOTS_BYTES_MAX = 512 * KIB, ROBOTS_DELAY_MAX = 3600 };

/* The rules that apply to us. Zeroed, they allow everything. */
struct robots {
    struct strings allowed, disallowed;
    double delay; /* seconds */
};

/* What lies past ROBOTS_BYTES_MAX is ignored. */
struct robots robots_parse(const char *text, size_t length);
void robots_free(struct robots *robots);

/* `path` is a URL's path and query, and perhaps its fragment. */
bool robots_allow(const struct robots *robots, const char *path);
