/* Asking a clone's keeper, on the socket of control_socket.h. */
#pragma once

#include "base/message.h"

#define CLONE_SOCKET_PREFIX "clone."
#define SERVER_SOCKET_PREFIX "serve." /* see lease/port.h */

/*
 * The id, which the caller frees, for what a user typed: an id, or the name of a lease. It fails if
 * several leases have that name. An unknown word is left for control_ask() to report.
 */
char *control_find(const char *word);

/* A connection to a clone's keeper, with `question`, which it frees, and any `fds` sent on it. */
int control_ask(const char *id, cJSON *question, const struct fds *fds);

/* Until the connection that this returns is closed, the clone does not count as idle. */
int control_hold(const char *id);

/* The answer, which the caller owns, to a plain question for the clone that a user's `word` names.
 */
cJSON *control_query(const char *word, const char *what);

/* Asks for its "targets" or its "downloads". The caller owns the array. */
cJSON *control_list(const char *id, const char *what);
