/* fc-memserve's servers. */
#pragma once

#include "mem/server_state.h"

/* For fcvm's own clones: serves on the listener that service_connect() gave it. */
int memory_serve(const char *name);

/*
 * For Firecrackers that someone else starts: speaks the Uffd handshake on a socket at `path`,
 * until a signal stops it. `report` is told how each ended, on that one's thread.
 */
int memory_listen(struct memory_state *state, const char *path, bool prefault,
                  void (*report)(const cJSON *figures));
