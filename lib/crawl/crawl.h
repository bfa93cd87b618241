/*
 * --follow: one round of a crawl, worked out from its file of results.
 *
 * Nothing here touches the network. A site's robots.txt and sitemaps are requests like any other,
 * for the format "body", so a clone fetches them under the same policy and the next round reads
 * them. A round gives only the least depth that has work left, so each page is reached by its
 * shortest way even if a round was killed.
 *
 * map.c has the places and sites. history.c fills them from the results, links.c adds what the
 * pages and sitemaps lead to, and crawl.c chooses among them. bounds.c is for the stage that loads
 * a page.
 */
#pragma once

#include "base/json.h"

struct crawl;

/* Leaves *crawl NULL without --follow. `warn` is as printf. */
int crawl_open(struct crawl **crawl, const cJSON *options, void (*warn)(const char *format, ...));
void crawl_close(struct crawl *crawl);

/* Takes over a request of the input. */
void crawl_add_start(struct crawl *crawl, cJSON *request);

/* Once all starts are in: the next request, which the caller owns, or NULL. */
cJSON *crawl_next(struct crawl *crawl);

/* Whether it knows of any URL, so that giving nothing means it is done. `crawl` may be NULL. */
bool crawl_has_begun(const struct crawl *crawl);

/* Of its first start, which is the same in every round; or NULL. */
const char *crawl_first_url(const struct crawl *crawl);
