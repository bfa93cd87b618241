/* fc-netslot's server: slots built ahead, for one set of settings. */
#pragma once

/* Serves on the listener that service_connect() gave it, until its last user has gone. */
int pool_serve(const char *name);
