/* Printing a page. */
#pragma once

#include "capture/settings.h"
#include "tab/tab.h"

int pdf_capture(struct tab *tab, const struct print_settings *print, struct buf *file);
