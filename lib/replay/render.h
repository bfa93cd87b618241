/* One page through fc-clone and fc-cdp-shot, as a user would run them. */
#pragma once

#include "base/json.h"

/* Zeroed, it is empty. */
struct rendering {
    struct buf dom, picture; /* HTML and PNG */
    cJSON *har;
};

#define AUTO_RENDERING __attribute__((cleanup(rendering_free)))

/*
 * With `cdp`, that Chromium is used instead of a clone. The request gains the result's "shot" and
 * "timing", and the result's error is this function's.
 */
int render(cJSON *request, const char *cdp, bool with_har, struct rendering *rendering);
void rendering_free(struct rendering *rendering);
