/* A clone's socket in the run folder, on which ls, logs, exec, rm, fork and leases reach it. */
#pragma once

#include "clone/clone.h"

/* Answers one caller. Fails if the clone must end. */
int control_socket_serve(struct clone *clone);

/* A connection to a clone's keeper, with `question`, which it frees, and any `fds` sent on it. */
int control_socket_ask(const char *id, cJSON *question, const struct fds *fds);
