/* A sitemap, as sitemaps.org defines it, read as it arrives. It is hostile input. */
#pragma once

#include "base/buf.h"

struct sitemap;

/* Whether text that starts so is XML, and not a list. */
bool sitemap_starts(const char *text, size_t length);

/* `line` is the number of the line at which it starts. */
struct sitemap *sitemap_open(long line);
void sitemap_close(struct sitemap *sitemap);

/* Takes UTF-8. What follows a mistake is ignored. */
void sitemap_feed(struct sitemap *sitemap, const char *bytes, size_t length, bool last);

/*
 * The next <loc>, which the caller frees, and its line: 1; 0 until more is fed; or, once and after
 * all that came before a mistake, -1 with ERROR_INPUT.
 */
int sitemap_next(struct sitemap *sitemap, char **location, long *line);

/* Whether its locations are other sitemaps, and not pages. */
bool sitemap_is_index(const struct sitemap *sitemap);
