/*
 * A frame of another site, a worker of any kind and a pop-up are each a target of their own. Each
 * is made to wait until it has been set up like the tab, and reports its requests and errors to us.
 */
#pragma once

#include "tab/intercept.h"

struct children;

struct children *children_begin(struct tab *tab, struct interception *interception);
void children_end(struct children *self);

/* Just after the navigation is sent, so that the browser does this while it waits for the site. */
void children_follow_new_tabs(struct tab *tab);

/* From now on, a new tab is not taken for a pop-up of this one, and does not wait for us. */
void children_ignore_new_tabs(struct tab *tab);
