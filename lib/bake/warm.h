/* Warming a guest's browser, and exercising trial clones, on pages that we serve ourselves. */
#pragma once

#include "agent/channel.h"
#include "base/child.h"

enum { WARM_TRIALS = 3 };

/*
 * Starts HTTP, HTTPS and DNS servers on loopback. Returns {"http":PORT, "https":PORT, "net":{...}},
 * with the settings of a slot that reaches them and nothing else. The caller owns it.
 */
cJSON *warm_start_site(struct child *servers);

/* Leaves the browser warm, and with nothing stored. */
int warm_browser(struct channel *channel, const cJSON *site, double deadline);

int warm_close_tabs(struct cdp *cdp, double deadline);

/* `standby` may be NULL. */
int warm_trial(struct channel *channel, const cJSON *standby, const cJSON *site, int trial,
               double deadline);
