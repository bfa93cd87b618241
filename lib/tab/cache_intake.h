/* Noting the static files that a page fetches, and putting them in the cache once it has been
 * captured. */
#pragma once

#include "cache/folder.h"
#include "tab/tab.h"

/* Before the navigation. */
struct cache_intake *cache_intake_begin(struct tab *tab);
void cache_intake_end(struct cache_intake *self);

/* It cannot fail: at worst, less is kept. */
void cache_intake_store(struct cache_intake *self, struct cache_folder *folder);
