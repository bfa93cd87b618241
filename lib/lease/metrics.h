/* The lease server's figures, in Prometheus's text format. */
#pragma once

#include "lease/server.h"

/* The caller frees it. */
char *metrics_print(const struct lease_server *server);
