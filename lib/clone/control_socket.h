/* A clone's socket in the run folder, on which commands, forks and leases reach it. */
#pragma once

#include "clone/clone.h"

/* Answers one caller. Fails if the clone must end. */
int control_socket_serve(struct clone *clone);

/* Takes a message of the browser's if it answers a command of the keeper's own. */
bool control_socket_hear_browser(struct clone *clone, const char *text);
