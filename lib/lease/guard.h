/* Who may use the lease server. Each check fails with error "denied". */
#pragma once

#include "lease/visit.h"

/* The token that `options` names a file for, or else $FCVM_TOKEN. The caller frees it. */
char *guard_load_token(const cJSON *options);

int guard_check_token(const struct visit *visit, const char *token);

/* Refuses what a web page could send: by a name of its own for our address, or from its origin. */
int guard_check_source(const struct visit *visit, const cJSON *options);
