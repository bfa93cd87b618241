/* Carrying out the commands of setup.h. */
#pragma once

#include "tab/tab.h"

/* Sends them, and waits: a navigation would overtake those that the renderer has yet to see. */
int setup_run(struct tab *tab, const cJSON *commands);
