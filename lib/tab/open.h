/* Finding or making the browser's tab, and setting it up for its page. */
#pragma once

#include "cdp/standby_tab.h"
#include "tab/tab.h"

struct tab_source {
    const char *target;                /* an about:blank tab to use, or NULL to open one */
    const struct standby_tab *standby; /* if that is a standby tab; or NULL */
    bool own_context; /* opens it in a browser context that ends with the connection */
    bool on_demand;   /* opens one that is drawn on demand */
};

/*
 * Binds `tab`, and returns the commands that setup_run() must then give it, which the caller owns.
 * `state` is the saved state for the browser. If it opens a tab, *opened is its id, to be freed.
 */
cJSON *tab_open(struct tab *tab, const struct tab_source *source, const cJSON *state,
                char **opened);
