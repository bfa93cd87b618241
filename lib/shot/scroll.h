/* --scroll: going through a page as a reader does, and waiting for what that wakes. */
#pragma once

#include "tab/tab.h"

/* `limit` is in CSS pixels. If it stops before the page's end, the tab is flagged and told why. */
int scroll_through(struct tab *tab, int limit);
