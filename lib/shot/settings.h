/*
 * Settings: what shapes a page and its capture, from the command line and a request's "options".
 *
 * They are the JSON object that options.h gives, checked, and with files read in: --header-file
 * joins "header", --auth-file sets "auth", and --cookies gives "jar" and "storage".
 */
#pragma once

#include "base/options.h"

extern const struct option_spec settings_options[];

struct screen {
    int width, height; /* CSS pixels */
    double scale;
};

struct region {
    double x, y, width, height; /* CSS pixels from the page's corner */
};

/* `base`, which may be NULL, overlaid with `given`. The caller owns it. Fails with ERROR_USAGE.
 */
cJSON *settings_make(const cJSON *base, const cJSON *given);

struct screen settings_screen(const cJSON *settings);

/* Whether there is a --clip, and then what it is. */
bool settings_clip(const cJSON *settings, struct region *clip);
