/*
 * What --full-page, --selector and --clip stand for, and getting the browser to draw all of it.
 *
 * Chromium can draw beyond the viewport without changing the page's layout, but only what belongs
 * to the page's own scrolling. So js/region.js first takes the page to its top, makes room for what
 * scroll boxes hide, and turns content-visibility off. That leaves frames of other origins, which
 * are drawn only while they are in sight: a strip that has one is scrolled to before its capture.
 */
#pragma once

#include "capture/settings.h"
#include "tab/tab.h"

/* Of one document. Until it is arranged, it stands for the viewport as it is. */
struct layout *layout_new(struct tab *tab, const struct capture_settings *settings);
void layout_free(struct layout **layout);

#define AUTO_LAYOUT __attribute__((cleanup(layout_free)))

/* Lays the page out for its picture, settles it and measures it; and undoes the first. */
int layout_arrange(struct layout *layout);
int layout_restore(struct layout *layout);

/* What is to be captured, and what is in sight now. Both are empty if no region was asked for. */
struct rect layout_whole(const struct layout *layout);
struct rect layout_viewport(const struct layout *layout);

/* Whether this strip of the page can be drawn only once it is scrolled to; and does so if it is. */
bool layout_needs_scroll(const struct layout *layout, struct rect strip);
int layout_show(struct layout *layout, struct rect strip);

/* Flags the tab if a virtual list or grid, in what `within` selects or anywhere, is not whole. */
int layout_check_lists(struct tab *tab, const char *within);
