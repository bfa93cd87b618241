/* Which of a tab's requests may meet the cache, whose entries belong to the tab's home origin. */
#pragma once

#include "tab/tab.h"

/* Whether `url`, which may be NULL, has the origin that the request is for. */
bool cache_is_home(const struct tab *tab, const char *url);

/* Whether every document that the tab has shown, or is fetching, has that origin. */
bool cache_stayed_home(struct tab *tab);

/*
 * The URL in the parameters of Network.requestWillBeSent or
 * Fetch.requestPaused; or NULL if the request is to do without.
 */
const char *cache_url_for(const struct tab *tab, const cJSON *params);
