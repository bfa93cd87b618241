/* Who may use the lease server. */
#pragma once

#include "lease/account.h"
#include "lease/connection.h"

struct access {
    struct accounts accounts;
    struct strings hosts, origins; /* of --host and --origin */
};

/*
 * Opens the accounts. The operator's token is in `token_file` or else in $FCVM_TOKEN, which it
 * unsets. With `tokens_file`, which must last, there need be no such token.
 */
int access_open(struct access *access, const char *token_file, const char *tokens_file);

/*
 * These fail with ERROR_DENIED. The first sets the connection's account. The second keeps web pages
 * out, by the Host and Origin headers.
 */
int access_check_token(struct connection *connection, struct access *access);
int access_check_origin(const struct connection *connection, const struct access *access);

/* Whether the client itself is on this host, and so may use the folder of --share. */
bool access_is_local(const struct connection *connection);
