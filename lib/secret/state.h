/*
 * A saved state: Playwright's {"cookies", "origins"}, and our own "fcvm": {"v", "logins"}, which
 * lists the sites that each login went through.
 *
 * A page owns its guest, so a clone is given only the entries of the sites that it is for.
 */
#pragma once

#include "secret/secrets.h"

struct state_parts {
    cJSON *given, *held; /* two states: for the browser, and held back from it */
    struct strings held_sites;
};

/* For a request whose origin is `home`, which may be NULL. */
struct state_parts state_divide(const struct secrets *secrets, const char *home);
void state_parts_free(struct state_parts *parts);

/*
 * Completes a state that was read from the browser, with what was held back or never shown.
 * `visited` are the origins whose storage it has, and `passed` all that the tab went through.
 */
void state_complete(cJSON *state, const struct state_parts *parts, const struct strings *visited,
                    const struct strings *passed);
