/*
 * A golden's standby tab: open and set up for a default shot, but with its renderer killed.
 *
 * A renderer cannot be in a snapshot, since every clone would repeat its random numbers. The rest
 * of a tab can, and the browser gives a session's settings to the renderer that the next navigation
 * starts. So a shot's first command is its navigation, and the page is fetched while the renderer
 * starts. A client that does not know this must find an ordinary blank tab.
 *
 * `standby` is a manifest's browser.standby: {"target", "session", "setup"}.
 */
#pragma once

#include "agent/channel.h"

/* NULL if the manifest has none, or one with ids that no honest browser gave. */
const cJSON *standby_of(const cJSON *manifest);

/* These queue commands, whose replies have the id -1. Either ends the tab's session. */
void standby_make_blank(struct channel *channel, const cJSON *standby);
void standby_close(struct channel *channel, const cJSON *standby);
