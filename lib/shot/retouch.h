/* --hide-notices and --mask. Each does nothing unless the settings ask for it. */
#pragma once

#include "shot/settings.h"
#include "tab/tab.h"

/* With `keeps_watch`, a notice that comes later is hidden too, before it is drawn. */
int retouch_hide_notices(struct tab *tab, const struct shot_settings *settings, bool keeps_watch);

/* Masks are for pictures, and come off before any other format is made. */
int retouch_mask(struct tab *tab, const struct shot_settings *settings);
int retouch_unmask(struct tab *tab, const struct shot_settings *settings);
