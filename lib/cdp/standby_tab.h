/*
 * A golden's standby tab: open, and set up for a default shot, so that a shot's first command is
 * its navigation. A client that does not know this must find an ordinary blank tab.
 *
 * A warm one has a live renderer that has drawn a page but never navigated, so that it serves the
 * first navigation, to any site. The agent reseeds it in each clone. Otherwise the renderer has
 * been killed, and the browser gives the session's settings to the one that the navigation starts.
 *
 * A warm one may have a twin that is drawn only on demand, which most shots take in its place. No
 * other client asks for frames, so the twin is closed before one of those is let in.
 *
 * shot/make_standby_tab.c makes one, and clone/close_standby_tab.c disposes of one.
 */
#pragma once

#include "cdp/cdp.h"

/* Zeroed, it is none. */
struct standby_tab {
    char target[CDP_ID_MAX + 1], session[CDP_ID_MAX + 1];
    char setup[CDP_ID_MAX + 1]; /* see setup_name() */
    bool warm;
    struct {
        char target[CDP_ID_MAX + 1], session[CDP_ID_MAX + 1]; /* "" if it has no twin */
    } on_demand;
};

/* Each has as many live renderers as its value. */
enum standby_kind { STANDBY_KILLED, STANDBY_WARM, STANDBY_TWINS };

/*
 * Reads {"target", "session", "setup", "warm", "on_demand"}, with `target` as the default for
 * "target". The result is zeroed if an id is missing or malformed.
 */
struct standby_tab standby_tab_read(const cJSON *json, const char *target);

/* The reverse, which the caller owns. `tab` may be NULL. */
cJSON *standby_tab_describe(const struct standby_tab *tab);

static inline bool standby_tab_has_twin(const struct standby_tab *tab)
{
    return *tab->on_demand.target;
}

static inline const struct standby_tab *standby_tab_or_null(const struct standby_tab *tab)
{
    return *tab->target ? tab : NULL;
}
