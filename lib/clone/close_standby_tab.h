/* Disposing of a standby tab (see cdp/standby_tab.h), for a client that will not use it. */
#pragma once

#include "agent/channel.h"
#include "cdp/standby_tab.h"

/* These queue commands, whose replies have the id -1. Either ends the tab's session, and closes its
 * twin. */
void standby_make_blank(struct channel *channel, const struct standby_tab *standby);
void standby_close(struct channel *channel, const struct standby_tab *standby);
