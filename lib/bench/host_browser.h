/* The host's own Chromium, with the flags that a golden's has: the baseline with no VM. */
#pragma once

#include "bench/environment.h"

/* Its version, which the caller frees. Fails with ERROR_UNSUPPORTED if there is none. */
char *host_browser_version(void);

/*
 * Starts one with a new profile in the folder `profile`, and returns its WebSocket's URL, which
 * the caller frees. It is ended through the tree.
 */
char *host_browser_start(const struct environment *env, const char *profile);

/* What to ask of it in place of a clone's `request`. The caller owns that. */
cJSON *host_browser_request(const struct environment *env, const cJSON *request);
