/* Saved cookies: a Netscape cookies.txt, Playwright's storage state, or a JSON array of cookies. */
#pragma once

#include "base/file.h"
#include "base/json.h"

/* Adds a file's entries to `state`, which is as state.h has it. Fails with ERROR_USAGE, and quotes
 * nothing. */
int cookies_parse(const struct strings *lines, cJSON *state);

/* One of a state's cookies as parameters for Network.setCookie, and the reverse for one that the
 * browser has listed. The caller owns both. */
cJSON *cookie_for_browser(const cJSON *cookie);
cJSON *cookie_from_browser(const cJSON *listed);
