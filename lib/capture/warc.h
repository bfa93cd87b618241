/* The request log and the page's picture as a gzipped WARC 1.1, without cookies or secrets. */
#pragma once

#include "capture/format.h"
#include "secret/needles.h"
#include "tab/tab.h"

/* Fills files[FORMAT_WARC]. Its picture is the first of the JPEG, PNG and WebP that is there. */
int warc_capture(struct tab *tab, const struct needles *needles, struct buf files[FORMAT_COUNT]);
