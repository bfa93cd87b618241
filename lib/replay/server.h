/* fc-reqbench's server: it keeps one set of captures served while anybody holds it. */
#pragma once

/* Serves on the listener that service_connect() gave it, until its last user has gone. */
int replay_serve(const char *name);
