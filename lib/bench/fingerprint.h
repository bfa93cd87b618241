/* What was measured: taken at a run's start and end, and compared by the analysis. */
#pragma once

#include "base/json.h"

/*
 * The hashes of the programs, the VMM, the golden (which may be NULL) and the `captures`, an array
 * of paths. "problem" is null if they belong together. The caller owns it.
 */
cJSON *fingerprint_take(const char *golden, const cJSON *captures);
