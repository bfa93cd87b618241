/* A blank tab of our own beside the page's, which answers even if the page has hung. */
#pragma once

#include "tab/tab.h"

/* Zeroed, it is not open. It must not move while it is. */
struct helper {
    struct tab *owner;
    char *target, *session;
};

#define AUTO_HELPER __attribute__((cleanup(helper_close)))

/* It does nothing to one that is open. */
int helper_open(struct helper *helper, struct tab *owner);
void helper_close(struct helper *helper);

/* Shows an empty document of this origin, which is not asked for it. */
int helper_visit(struct helper *helper, const char *origin);
