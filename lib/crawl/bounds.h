/*
 * Where one request of a crawl may be led, by a redirect or by a script. The round that asks for it
 * writes these bounds under "crawl", and the last stage holds the browser to them.
 */
#pragma once

#include "base/json.h"

/* `scopes` are as map_spell() spells them, or NULL for anywhere. `robots` is the path of its site's
 * robots.txt, or NULL. */
void crawl_bounds_write(cJSON *request, const struct strings *scopes, bool obeys,
                        const char *robots);

/* Whether it is a crawl's request for a page. */
bool crawl_bounds_apply(const cJSON *request);

/* Another origin's robots.txt is not known here, so that is left to the next round. */
bool crawl_bounds_allow(const cJSON *request, const char *url);
