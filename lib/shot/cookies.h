/* Saved cookies: a Netscape cookies.txt, Playwright's storage state, or a JSON array of cookies. */
#pragma once

#include "base/file.h"
#include "base/json.h"

/*
 * Adds a file's cookies to the array "jar" in `into`, as parameters for Network.setCookie, and its
 * origins' local storage to "storage". Fails with ERROR_USAGE, and quotes nothing.
 */
int cookies_parse(const struct strings *lines, cJSON *into);
