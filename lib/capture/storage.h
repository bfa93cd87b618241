/* The browser's cookies, local storage and IndexedDB, as a Playwright storage state. */
#pragma once

#include "tab/tab.h"

/* Divides the tab's saved state into what its browser is given and what is held back. */
struct storage *storage_begin(struct tab *tab);
const cJSON *storage_given(const struct storage *storage);
void storage_end(struct storage *storage);

/* The state as it is now, with what was held back. */
int storage_save(const struct storage *storage, struct buf *file);
