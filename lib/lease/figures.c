#include "lease/figures.h"

const double checkout_bounds[HISTOGRAM_BUCKETS] = {0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30};
const double capture_bounds[HISTOGRAM_BUCKETS] = {0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60};

void histogram_add(struct histogram *histogram, const double *bounds, double ms)
{
    histogram->count++;
    histogram->seconds += ms / 1e3;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
        histogram->within[i] += ms / 1e3 <= bounds[i];
}
