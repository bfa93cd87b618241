/* Private certificate authorities, for --ca. */
#pragma once

#include "base/json.h"

/*
 * Reads the files in `paths`, an array or NULL, and returns an array with each certificate as PEM,
 * which the caller owns. Nothing else that a file holds, such as a key, is taken.
 */
cJSON *authorities_load(const cJSON *paths);
