/*
 * Rehearsing a web application in a blank tab, so that its renderer has already run and paged in
 * the code that real pages need. The tab must not navigate, so the files are given to it by
 * interception, from a site that cannot exist, and nothing of them may be cached.
 */
#pragma once

#include "tab/tab.h"

/* The tab is left showing it. */
int rehearse_application(struct tab *tab);
