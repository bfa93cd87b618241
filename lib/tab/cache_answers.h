/*
 * Answering a page's requests from the cache. Only the URLs that have entries are paused. A stale
 * entry's request goes on with its validators, and is paused again for the response.
 */
#pragma once

#include "cache/folder.h"
#include "tab/tab.h"

/* `folder` must last. */
struct cache_answers *cache_answers_new(struct tab *tab, struct cache_folder *folder);
void cache_answers_free(struct cache_answers *self);

/* Adds to an array for Fetch.enable. */
void cache_answers_add_patterns(const struct cache_answers *self, cJSON *patterns);

enum cache_verdict { CACHE_MISS, CACHE_HIT, CACHE_STALE };

/*
 * For the parameters of Fetch.requestPaused, at each stage. A hit fills in `answer`. A stale entry
 * gives headers, as NAME: VALUE, that the request is to go on with.
 */
enum cache_verdict cache_answers_request(struct cache_answers *self, const cJSON *paused,
                                         struct request_answer *answer, struct strings *validators);
enum cache_verdict cache_answers_response(struct cache_answers *self, const cJSON *paused,
                                          struct request_answer *answer);

/* A result's "cache", which the caller owns. `self` may be NULL. */
cJSON *cache_answers_describe(const struct cache_answers *self);
