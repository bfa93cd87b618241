/* The formats that are not pictures. */
#pragma once

#include "capture/settings.h"
#include "secret/needles.h"
#include "tab/tab.h"

/* It takes out of `needles` those that the page shows, other than passwords. */
int documents_capture(struct tab *tab, const struct capture_settings *settings, const char *title,
                      struct needles *needles, struct buf files[FORMAT_COUNT]);
