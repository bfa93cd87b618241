/* Running the browser's code ahead of a request, on a page of our own. */
#pragma once

#include "cdp/cdp.h"

/* Navigates a tab to it, and draws it. `session` must have Page enabled. */
int rehearse_navigation(struct cdp *cdp, const char *session, double deadline);

/*
 * Draws it in a blank tab without navigating, since Chromium gives a renderer that has navigated to
 * no other site. The tab is left with a new, empty document.
 */
int rehearse_in_place(struct cdp *cdp, const char *session, const char *tab, bool on_demand,
                      double deadline);
