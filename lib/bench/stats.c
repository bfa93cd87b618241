#include "bench/stats.h"

#include <math.h>

enum { RESAMPLES = 4000, BISECTIONS = 60 };

/* The whole range of fewer values holds their population's median less than 95% of the time. */
enum { INTERVAL_LEAST = 6 };

static const double tail = 0.025;

void sample_add(struct sample *sample, double value)
{
    if (!isfinite(value))
        return;
    if (!(sample->count & (sample->count - 1)))
        sample->value = xrealloc(sample->value, MAX(sample->count * 2, 1) * sizeof(double));
    sample->value[sample->count++] = value;
}

void sample_free(struct sample *sample)
{
    free(sample->value);
    *sample = (struct sample){0};
}

size_t seeded_below(uint64_t *state, size_t bound)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (size_t)((unsigned __int128)(bits ^ bits >> 31) * bound >> 64);
}

double stats_mean(const struct sample *sample)
{
    double sum = 0;

    for (size_t i = 0; i < sample->count; i++)
        sum += sample->value[i];
    return sample->count ? sum / (double)sample->count : NAN;
}

static double sum_of_products(const struct sample *x, const struct sample *y)
{
    double mean_x = stats_mean(x), mean_y = stats_mean(y), sum = 0;

    for (size_t i = 0; i < MIN(x->count, y->count); i++)
        sum += (x->value[i] - mean_x) * (y->value[i] - mean_y);
    return sum;
}

double stats_deviation(const struct sample *sample)
{
    return sample->count < 2 ? NAN
                             : sqrt(sum_of_products(sample, sample) / (double)(sample->count - 1));
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double *sorted_values(const struct sample *sample)
{
    double *sorted = xalloc((sample->count + 1) * sizeof *sorted);

    for (size_t i = 0; i < sample->count; i++)
        sorted[i] = sample->value[i];
    qsort(sorted, sample->count, sizeof *sorted, compare);
    return sorted;
}

double stats_quantile(const struct sample *sample, double q)
{
    if (!sample->count)
        return NAN;
    AUTO_FREE double *sorted = sorted_values(sample);
    double place = q * (double)(sample->count - 1);
    size_t below = (size_t)place, above = MIN(below + 1, sample->count - 1);
    return sorted[below] + (sorted[above] - sorted[below]) * (place - (double)below);
}

/* Counting how often each sorted value is drawn spares a sort of every resample. */
static double resampled_median(const double *sorted, size_t count, uint64_t *state)
{
    AUTO_FREE uint32_t *drawn = xalloc(count * sizeof *drawn);
    size_t at = 0, seen = 0;

    for (size_t i = 0; i < count; i++)
        drawn[seeded_below(state, count)]++;
    while (seen <= (count - 1) / 2)
        seen += drawn[at++];
    double lower = sorted[at - 1];
    while (seen <= count / 2)
        seen += drawn[at++];
    return (lower + sorted[at - 1]) / 2;
}

/* With no `before`, of the median itself. */
static struct interval bootstrap(const struct sample *before, const struct sample *after,
                                 uint64_t seed)
{
    if (after->count < INTERVAL_LEAST || (before && before->count < INTERVAL_LEAST))
        return (struct interval){NAN, NAN};
    AUTO_FREE double *first = before ? sorted_values(before) : NULL;
    AUTO_FREE double *second = sorted_values(after);
    AUTO_SAMPLE struct sample estimates = {0};

    for (int i = 0; i < RESAMPLES; i++) {
        double base = before ? resampled_median(first, before->count, &seed) : 0;
        sample_add(&estimates, resampled_median(second, after->count, &seed) - base);
    }
    return (struct interval){stats_quantile(&estimates, tail),
                             stats_quantile(&estimates, 1 - tail)};
}

struct interval stats_median_interval(const struct sample *sample, uint64_t seed)
{
    return bootstrap(NULL, sample, seed);
}

struct interval stats_shift_interval(const struct sample *before, const struct sample *after,
                                     uint64_t seed)
{
    return bootstrap(before, after, seed);
}

static double binomial_at_most(size_t events, size_t trials, double p)
{
    double n = (double)trials, sum = 0;

    for (size_t i = 0; i <= events; i++) {
        double k = (double)i;
        sum += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(p) +
                   (n - k) * log1p(-p));
    }
    return sum;
}

/* Finds the p for which P(at most `events` in `trials`) is `chance`. */
static double proportion_for(size_t events, size_t trials, double chance)
{
    double low = 0, high = 1;

    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(binomial_at_most(events, trials, middle) > chance ? &low : &high) = middle;
    }
    return low;
}

struct interval stats_proportion_interval(size_t events, size_t trials)
{
    return (struct interval){events ? proportion_for(events - 1, trials, 1 - tail) : 0,
                             events < trials ? proportion_for(events, trials, tail) : 1};
}

struct line_fit stats_fit(const struct sample *x, const struct sample *y)
{
    double xx = sum_of_products(x, x), xy = sum_of_products(x, y), yy = sum_of_products(y, y);

    if (x->count != y->count || xx == 0)
        return (struct line_fit){NAN, NAN, NAN};
    return (struct line_fit){xy / xx, stats_mean(y) - xy / xx * stats_mean(x),
                             yy > 0 ? xy * xy / (xx * yy) : NAN};
}

double stats_round(double value)
{
    return round(value * 100) / 100 + 0.0; /* never -0 */
}

cJSON *stats_summary(const struct sample *sample, uint64_t seed)
{
    struct interval median = stats_median_interval(sample, seed);

    return json_make(
        "{'n':%d,'median':%f,'low':%f,'high':%f,'mean':%f,'p90':%f,'p99':%f,'min':%f,'max':%f}",
        (int)sample->count, stats_round(stats_quantile(sample, 0.5)), stats_round(median.low),
        stats_round(median.high), stats_round(stats_mean(sample)),
        stats_round(stats_quantile(sample, 0.9)), stats_round(stats_quantile(sample, 0.99)),
        stats_round(stats_quantile(sample, 0)), stats_round(stats_quantile(sample, 1)));
}
