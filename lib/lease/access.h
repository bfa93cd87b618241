/* Who may use the lease server. Each check fails with ERROR_DENIED. */
#pragma once

#include "lease/connection.h"

/* The token that `options` names a file for, or else $FCVM_TOKEN. The caller frees it. */
char *access_load_token(const cJSON *options);

int access_check_token(const struct connection *connection, const char *token);

/* Refuses what a web page could send: by a name of its own for our address, or from its origin. */
int access_check_origin(const struct connection *connection, const cJSON *options);
