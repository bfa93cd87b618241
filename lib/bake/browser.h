/* How Chromium is run in the guest. */
#pragma once

#include "base/strings.h"

/* Its command line, with the user's flags. */
struct strings browser_argv(const char *package, const struct strings *theirs);

/* Whether it can be left with one tab, and no renderer but that tab's. */
bool browser_can_stand_by(const char *package);

/* Whether the user's flags go with drawing on demand. */
bool browser_can_draw_on_demand(const struct strings *theirs);

/* Adds what lets a tab be drawn on demand to a command line. */
void browser_allow_on_demand(struct strings *argv);

/* The files that the guest should have in its cache at the snapshot, most needed first. */
struct strings browser_files(const char *package);
