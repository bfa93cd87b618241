/*
 * The cache on disk: DIR/v1/SCOPE/URL, each named by its digest. An entry is a line of JSON and
 * then the body. It is put in place by a rename and checked as it is read, so it needs no lock and
 * no sync, and a crash or a full disk costs only entries.
 *
 * Each scope has an "index" of its URLs, which may name some that have gone. It is touched whenever
 * an entry is, so that it is the last of the scope's files to be removed.
 */
#pragma once

#include "base/json.h"

enum { CACHE_URLS_MAX = 1000, CACHE_BODY_MAX = 8 * MIB };

/* Only the entries of `scope` are seen. `limit` is for the bytes of all scopes. Fails with
 * ERROR_USAGE, but not for a full disk. */
struct cache_folder *cache_folder_open(const char *path, const char *scope, size_t limit);
void cache_folder_close(struct cache_folder *folder);

/* The URLs that may have an entry, newest first. */
struct strings cache_folder_urls(const struct cache_folder *folder);

/* An entry's line, which the caller owns, and its body, into an empty buffer; or NULL if there is
 * no whole one. */
cJSON *cache_folder_read(const struct cache_folder *folder, const char *url, struct buf *body);

/* It adds to `head`. What is too large, or would give one page more than half of the limit, is left
 * out. */
int cache_folder_write(struct cache_folder *folder, const char *url, cJSON *head,
                       const struct buf *body);
void cache_folder_remove(const struct cache_folder *folder, const char *url);
