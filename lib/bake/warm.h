/* Warming a guest's browser, and exercising trial clones, on pages that we serve ourselves. */
#pragma once

#include "agent/channel.h"
#include "base/child.h"
#include "cdp/standby_tab.h"
#include "net/pool_settings.h"

enum { WARM_TRIALS = 3 };

/* HTTP, HTTPS and DNS servers on loopback. Zeroed, it is stopped. */
struct warm_site {
    struct child servers;
    struct replay_ports ports;
};

#define AUTO_WARM_SITE __attribute__((cleanup(warm_site_stop)))

int warm_site_start(struct warm_site *site);
void warm_site_stop(struct warm_site *site);

/* The settings of a slot that reaches the site and nothing else; with NULL, of an ordinary one. */
struct net_settings warm_site_network(const struct warm_site *site);

/* Leaves the browser warm, and with nothing stored. */
int warm_browser(struct cdp_wire wire, const struct warm_site *site, double deadline);

int warm_close_tabs(struct cdp *cdp, double deadline);

/* A request for the light page, or for the rich one in each of twins. `standby` may be NULL. */
int warm_trial(struct channel *channel, const struct standby_tab *standby,
               const struct warm_site *site, bool rich, double deadline);

/* Whether a standby tab and its twin give the same picture of the light page. */
bool warm_twins_draw_alike(struct channel *channel, const struct standby_tab *standby,
                           const struct warm_site *site, double deadline);
