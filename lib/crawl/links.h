/* Adds to a crawl's map what its pages and sitemaps lead to. */
#pragma once

#include "crawl/map.h"

struct bounds {
    int depth;
    struct strings scopes; /* as map_spell() spells them; none for the origins of the starts */
};

bool bounds_hold(const struct bounds *bounds, struct map *map, const char *url);

/* Follows a place that has a file. After a failure, what came before it has been added. */
int links_follow(struct map *map, const struct bounds *bounds, const struct place *place);

/* The same for one that has `led_to`, which is as far from the start as it is itself. */
void links_follow_redirect(struct map *map, const struct bounds *bounds, struct place *from);
