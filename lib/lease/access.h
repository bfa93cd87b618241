/* Who may use the lease server. */
#pragma once

#include "lease/connection.h"

struct access {
    char *token;
    struct strings hosts, origins; /* of --host and --origin */
};

/* The token in this file or, with NULL, in $FCVM_TOKEN, which it unsets. The caller frees it. */
char *access_load_token(const char *path);

/* These fail with ERROR_DENIED. The second keeps web pages out, by the Host and Origin headers. */
int access_check_token(const struct connection *connection, const struct access *access);
int access_check_origin(const struct connection *connection, const struct access *access);

/* Whether the client itself is on this host, and so may use the folder of --share. */
bool access_is_local(const struct connection *connection);
