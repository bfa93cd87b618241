/* Saying that a capture lacks something. The flag never goes without its reason. */
#pragma once

#include "tab/tab.h"

/* Sets TAB_CUT, and adds a warning. */
void cut_because(struct tab *tab, const char *format, ...) PRINTF(2);
