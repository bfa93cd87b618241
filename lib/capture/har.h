/* The request log as HTTP Archive 1.2, with bodies, and without cookies or secrets. */
#pragma once

#include "secret/needles.h"
#include "tab/tab.h"

int har_capture(struct tab *tab, const char *title, const struct needles *needles,
                struct buf *file);
