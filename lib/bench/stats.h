/* Statistics. Whatever is random comes from a seed, so a record always gives the same figures. */
#pragma once

#include "base/json.h"

/* Zeroed, it is empty. A figure of too few values is NAN, which JSON shows as null. */
struct sample {
    double *value;
    size_t count;
};

struct interval {
    double low, high;
};

struct line_fit {
    double slope, intercept, r2;
};

#define AUTO_SAMPLE __attribute__((cleanup(sample_free)))

/* Leaves out a value that is not finite. */
void sample_add(struct sample *sample, double value);
void sample_free(struct sample *sample);

/* A number below `bound`, by SplitMix64. */
size_t seeded_below(uint64_t *state, size_t bound);

double stats_mean(const struct sample *sample);
double stats_deviation(const struct sample *sample);

/* Interpolates between neighbours, as R and NumPy do by default. */
double stats_quantile(const struct sample *sample, double q);

/* 95% percentile bootstrap intervals: of a median, and of `after`'s median less `before`'s. */
struct interval stats_median_interval(const struct sample *sample, uint64_t seed);
struct interval stats_shift_interval(const struct sample *before, const struct sample *after,
                                     uint64_t seed);

/* The exact (Clopper-Pearson) two-sided 95% interval of a proportion. */
struct interval stats_proportion_interval(size_t events, size_t trials);

/* Least squares. */
struct line_fit stats_fit(const struct sample *x, const struct sample *y);

/* To two decimals. */
double stats_round(double value);

/* {n, median, low, high, mean, p90, p99, min, max}, which the caller owns. */
cJSON *stats_summary(const struct sample *sample, uint64_t seed);
