/* The paths of the routes that fc-http answers, which the lease server must know too. */
#pragma once

#include "base/json.h"

/* Add to the end: after an upgrade, the old server may still start the new fc-http. */
enum route {
    ROUTE_SCREENSHOT,
    ROUTE_PDF,
    ROUTE_CONTENT,
    ROUTE_SCRAPE,
    ROUTE_MARKDOWN, /* from here on, browserless has no such route */
    ROUTE_LINKS,
    ROUTE_SNAPSHOT,
    ROUTE_TREE,
    ROUTE_EXEC, /* from here on, they are a lease's */
    ROUTE_FILES,
    ROUTE_DOWNLOADS,
    ROUTE_TABS,
    ROUTE_FORK, /* these three are in forks.h */
    ROUTE_LIST_FORKS,
    ROUTE_DELETE_FORK,
    ROUTE_LEASE_SCREENSHOT,
    ROUTES
};

/* Whose bodies and replies a route follows. */
enum dialect { DIALECT_OWN, DIALECT_CLOUDFLARE, DIALECT_BROWSERLESS };

/* How a request ended: the exit status of fc-http. */
enum outcome { OUTCOME_OK, OUTCOME_FAILED, OUTCOME_REFUSED, OUTCOME_ABANDONED, OUTCOMES };

bool route_is_capture(enum route route);
const char *route_name(enum route route);
const char *outcome_name(enum outcome outcome);

/* Whether `path` is that of a capture. `route` may be NULL. It is DIALECT_OWN if not. */
enum dialect capture_path_read(const char *path, enum route *route);

/* /leases/ID[/devtools/browser/SECRET][/REST]. Each part is "" if it is absent. */
struct lease_path {
    char *id, *secret;
    const char *rest; /* within the path, from its slash on */
};

#define LEASES "/leases"
#define FORKS "/forks"
#define AUTO_LEASE_PATH __attribute__((cleanup(lease_path_free)))

struct lease_path lease_path_read(const char *path);
void lease_path_free(struct lease_path *parts);

/* Whether the body of a request is left for fc-http to read. */
bool path_takes_large_body(const char *path);

/* The last error as a body, which the caller owns. */
cJSON *refusal_describe(enum dialect dialect, const char *stage, int status);
