/* Binding a tab to one that the browser shows already, and that is somebody else's. */
#pragma once

#include "tab/tab.h"

/* It takes the one whose page came last: of those at the tab's URL, or else of all but blank ones.
 */
int current_bind(struct tab *tab);

/* Fails if its owner has it imitate a device, which a picture of a region would put an end to. */
int current_check_device(struct tab *tab);
