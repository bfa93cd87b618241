/* The "indexedDB" of an origin in a saved state. lib/shot/js/records.js describes its values. */
#pragma once

#include "base/json.h"

/* Checks the shape of a list of databases, and keeps its numbers from being rounded when it is
 * printed. Fails with ERROR_USAGE. */
int records_accept(cJSON *databases);

/* A record's value, with its encoded arrays, objects and maps made plain. The caller owns it. */
cJSON *records_value(const cJSON *record);
