/* What browserless's clients put in a query, to say how their browser is to be started. */
#pragma once

#include "base/json.h"

/*
 * Removes the parameters that a clone already satisfies, or can ignore. Fails with ERROR_INPUT on a
 * launch option that would change the page. *timeout_ms is left alone if the query has none.
 */
int launch_take_query(cJSON *query, double *timeout_ms);
