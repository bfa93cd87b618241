/* Waiting, within a bound, until a page's picture no longer changes. js/settle.js does the work. */
#pragma once

#include "capture/settings.h"
#include "tab/tab.h"

/* It does nothing if the settings want the page as it is, or nothing drawn. */
int settle_page(struct tab *tab, const struct capture_settings *settings);

/* Waits, within the tab's spare time, for the pictures and fonts asked for after that time. */
int settle_requests(struct tab *tab, double since);
