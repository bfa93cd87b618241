/* An origin's IndexedDB, as a saved state lists it. Only a document of that origin can reach it. */
#pragma once

#include "tab/helper.h"

/* For all the databases of one state, so that the file can be read again. */
enum { DATABASES_BYTES_MAX = 8 * MIB };

/*
 * Those of the origin that `helper` shows, which the caller owns. They use up `*room`. A warning
 * names what did not fit, and what a state cannot hold.
 */
cJSON *databases_read(struct helper *helper, const char *origin, int *room);

/* Creates those that it lacks. One that the browser refuses is ERROR_USAGE. */
int databases_restore(struct helper *helper, const cJSON *databases);
