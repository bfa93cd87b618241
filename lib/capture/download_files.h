/*
 * Getting downloads out of the browser, whose files we cannot see. The protocol has no command that
 * reads a file, but it can put one in a form's field and then read that as a blob. This is done in
 * a blank tab of our own, since the page may have hung.
 */
#pragma once

#include "tab/tab.h"

/* Before the navigation, lets the browser save them if the tab keeps any; and at the very end. */
void download_files_begin(struct tab *tab);
void download_files_end(struct tab *tab);

/* Waits for them, and reads them in the order of the tab's list. */
int download_files_read(struct tab *tab, struct buf files[DOWNLOADS_KEPT_MAX]);
