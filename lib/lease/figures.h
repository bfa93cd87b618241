/* What the server counts for each account. metrics.c prints it. */
#pragma once

#include "api/path.h"
#include "clone/ending.h"

enum lease_state { LEASE_QUEUED, LEASE_STARTING, LEASE_LIVE, LEASE_ENDING, LEASE_STATES };
enum { HISTOGRAM_BUCKETS = 8 };

struct histogram {
    double count, seconds, within[HISTOGRAM_BUCKETS];
};

/* In seconds. */
extern const double checkout_bounds[HISTOGRAM_BUCKETS], capture_bounds[HISTOGRAM_BUCKETS];

void histogram_add(struct histogram *histogram, const double *bounds, double ms);

struct figures {
    size_t leases[LEASE_STATES], requests; /* now */
    double failed, refused, ended[ENDINGS], answered[ROUTES][OUTCOMES];
    struct histogram cold, prepared, captures[ROUTES][OUTCOMES];
};
