/* One request, measured: never retried, and alone on the host until its teardown is over. */
#pragma once

#include "bench/arm.h"

/*
 * The members of its line in the record, which the caller owns; "error" if it failed.
 * A screenshot is left in `picture`.
 */
cJSON *attempt_make(const struct environment *env, const struct arms *arms, const struct arm *arm,
                    int site, struct buf *picture);
