/* The lease server's loop. See fc-clone(1) and fcvm-http(7). */
#pragma once

#include "lease/access.h"
#include "lease/admission.h"
#include "lease/defaults.h"
#include "lease/http_workers.h"
#include "lease/port.h"
#include "lease/table.h"

/* The caller sets all but the last two. */
struct lease_server {
    struct port port;
    int predecessor, successor; /* see succession.h; or -1 */
    struct access access;
    struct lease_defaults defaults;
    struct lease_table table;
    struct connections connections;
    struct http_workers http_workers;
    bool draining, released; /* after one signal; after two */
};

/*
 * Returns after a signal, or once it has a successor, when no work is left. A second signal
 * releases its leases.
 */
int lease_serve(struct lease_server *server);
