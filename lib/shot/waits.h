/* What the settings ask of a loaded document before its capture: scripts and further waits. */
#pragma once

#include "shot/settings.h"
#include "tab/tab.h"

/* A document that was stopped before its end is not drawn until it is told to be. */
int waits_begin_drawing(struct tab *tab);

int waits_run_script(struct tab *tab, const char *script);

/* The conditions, the style, lazy content and the delay. A partial page gets only the style. */
int waits_run(struct tab *tab, const struct shot_settings *settings);
