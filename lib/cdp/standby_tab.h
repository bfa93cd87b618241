/*
 * A golden's standby tab: open and set up for a default shot, but with its renderer killed.
 *
 * A renderer cannot be in a snapshot, since every clone would repeat its random numbers. The rest
 * of a tab can, and the browser gives a session's settings to the renderer that the next navigation
 * starts. So a shot's first command is its navigation, and the page is fetched while the renderer
 * starts. A client that does not know this must find an ordinary blank tab.
 *
 * shot/make_standby_tab.c makes one, and clone/close_standby_tab.c disposes of one.
 */
#pragma once

#include "cdp/cdp.h"

/* Zeroed, it is none. */
struct standby_tab {
    char target[CDP_ID_MAX + 1], session[CDP_ID_MAX + 1];
    char setup[CDP_ID_MAX + 1]; /* see setup_name() */
};

/*
 * From {"target", "session", "setup"}; `target` stands in for a missing first. It is none if an id
 * is one that no honest browser gave.
 */
struct standby_tab standby_tab_read(const cJSON *json, const char *target);

/* The reverse, which the caller owns. `tab` may be NULL. */
cJSON *standby_tab_describe(const struct standby_tab *tab);

static inline const struct standby_tab *standby_tab_or_null(const struct standby_tab *tab)
{
    return *tab->target ? tab : NULL;
}
