/*
 * Screenshots. The default is the viewport, in one command.
 *
 * Asked for a tall picture in one piece, Chromium repeats or blanks what lies past its largest
 * texture, and needs several copies of it in a guest's small memory. So a region is captured in
 * tiles, which are joined here.
 */
#pragma once

#include "capture/layout.h"

/* Makes those of the formats that are pictures. */
int screenshot_capture(struct tab *tab, const struct capture_settings *settings,
                       struct layout *layout, struct buf files[FORMAT_COUNT]);

/*
 * Whether a tab that is drawn on demand can give the pictures. Its frames hold only the window's
 * own pixels, and Page.captureScreenshot fails in it now and then.
 */
bool screenshot_fits_a_frame(const struct tab_settings *tab,
                             const struct capture_settings *settings);
