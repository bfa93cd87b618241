/* The pop-ups and new tabs that a page opens from now on, each as a tab that can be worked in. */
#pragma once

#include "tab/tab.h"

struct popups *popups_begin(struct tab *tab);
void popups_end(struct popups *self); /* which may be NULL */

/* Waits, within the tab's spare time, for those that are opening or loading. */
int popups_await(struct popups *self);

/*
 * Of those that are open and have a document to work in, the one at that place from the newest,
 * pinned to it; or NULL. It lasts until popups_end(). Its closing ends a wait as a new document
 * does.
 */
struct tab *popups_get(struct popups *self, size_t place);
