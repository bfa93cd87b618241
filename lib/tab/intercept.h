/*
 * Requests that the browser pauses for us. Each costs a round trip, so nothing is paused unless the
 * page is local, the settings block something or hold a secret, or the cache has that file.
 * For what a block list pauses, see listed_hosts.h.
 *
 * Headers are added here, hop by hop, because Network.setExtraHTTPHeaders sends them to every
 * origin that the page names or redirects to.
 */
#pragma once

#include "tab/cache_answers.h"
#include "tab/setup.h"

struct interception;

/* Whether the tab may go on to another page. Zeroed, it may go anywhere. */
struct page_bounds {
    bool (*allow)(const cJSON *request, const char *url);
    const cJSON *request;
};

/* Adds its command, if it needs one, to those for setup_run(). `cache` may be NULL. */
struct interception *intercept_begin(struct tab *tab, cJSON *commands, struct page_bounds bounds,
                                     struct cache_answers *cache);
void intercept_in_child(struct interception *self, const char *session, enum child_kind kind);
void intercept_end(struct interception *self);

/* The URL that the bounds refused; and Fetch.requestPaused for the page's response. Or NULL. */
const char *intercept_refused_page(const struct interception *self);
const cJSON *intercept_held_response(const struct interception *self);

/* How many requests the settings' patterns, types and list have refused; -1 if there are none. */
int intercept_blocked(const struct interception *self);
