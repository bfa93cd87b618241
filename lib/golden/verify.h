/* Hashing a golden's files. */
#pragma once

#include "golden/golden.h"

/* Checks everything afresh, and keeps the verdict for golden_check(). */
int golden_verify(const struct golden *golden);

/* Makes a draft's files read-only and durable, lists their hashes, and writes its manifest. */
int golden_finish(struct golden *draft);
