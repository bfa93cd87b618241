/* The lease server's figures, in Prometheus's text format. */
#pragma once

#include "lease/server.h"

/* Those of the accounts that `caller` may see. The caller frees it. */
char *metrics_print(const struct lease_server *server, const struct account *caller);
