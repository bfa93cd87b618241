/*
 * --cache, for one shot. What a guest reports is only its word, so the entries that a page adds are
 * seen only by pages of the origin that it was asked for, in the same kind of browser, on the
 * same network and for the same name of `fc-clone serve --tokens`.
 */
#pragma once

#include "shot/settings.h"
#include "tab/cache_answers.h"

struct page_cache;

/* Once the tab is bound. It leaves *cache NULL if the shot is to do without, and the rest take
 * that. */
int page_cache_open(struct page_cache **cache, struct tab *tab,
                    const struct shot_settings *settings, const cJSON *descriptor);
void page_cache_close(struct page_cache *cache);

/* Once the tab is set up, since that would undo its keeping of bodies. */
void page_cache_listen(struct page_cache *cache, struct tab *tab);

struct cache_answers *page_cache_answers(const struct page_cache *cache);
void page_cache_store(struct page_cache *cache);
