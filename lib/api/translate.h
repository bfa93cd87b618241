/*
 * From a capture's body to a shot's settings. They are filled in one by one, and never from the
 * body's own keys, since some of fc-cdp-shot's options name files.
 */
#pragma once

#include "api/capture_request.h"

/* With the route, dialect and body set, checks the body and fills in the rest. */
int translate_body(struct capture_request *asked);

/* The same for the query of a lease's screenshot, from which it makes the body. */
int translate_lease_query(struct capture_request *asked, cJSON *query);
