/* The wanted values are SciPy 1.17's: binomtest, bootstrap (50,000 resamples) and linregress. */
#include "bench/stats.h"
#include "tap.h"

#include <math.h>

static bool near(double got, double wanted, double tolerance)
{
    if (fabs(got - wanted) <= tolerance)
        return true;
    printf("# got %.12g, wanted %.12g\n", got, wanted);
    return false;
}

static bool spans(struct interval got, double low, double high, double tolerance)
{
    return near(got.low, low, tolerance) && near(got.high, high, tolerance);
}

static void proportions(void)
{
    ok(spans(stats_proportion_interval(0, 230), 0, 0.015910672747766832, 1e-9), "0 of 230");
    ok(spans(stats_proportion_interval(1, 200), 0.000126581028009, 0.027541898457558, 1e-9),
       "1 of 200");
    ok(spans(stats_proportion_interval(7, 50), 0.058191700339973, 0.267396002497008, 1e-9),
       "7 of 50");
    ok(spans(stats_proportion_interval(50, 50), 0.9288782635357954, 1, 1e-9), "50 of 50");
    ok(spans(stats_proportion_interval(3, 10000), 6.1871485748e-05, 0.000876474522565, 1e-9),
       "3 of 10,000");
    ok(spans(stats_proportion_interval(0, 0), 0, 1, 0), "no trials say nothing");
}

static void samples(void)
{
    AUTO_SAMPLE struct sample odd = {0};
    AUTO_SAMPLE struct sample even = {0};

    for (int i = 0; i < 201; i++)
        sample_add(&odd, i * i * 37 % 1009 + i / 8.0);
    for (int i = 0; i < 150; i++)
        sample_add(&even, i * i * 53 % 997 + 40);
    sample_add(&odd, NAN);
    ok(near(stats_mean(&odd), 530.5995024875622, 1e-9), "the mean");
    ok(near(stats_deviation(&odd), 306.7816157093695, 1e-9), "the standard deviation");
    ok(near(stats_quantile(&odd, 0.5), 547.125, 1e-9) &&
           near(stats_quantile(&odd, 0.9), 946.125, 1e-9) &&
           near(stats_quantile(&odd, 0.99), 1013, 1e-9) &&
           near(stats_quantile(&even, 0.5), 517.5, 1e-9),
       "quantiles");

    /* Other random numbers give slightly other ends; a 90% interval's are 15 or more further in. */
    ok(spans(stats_median_interval(&odd, 1), 442.375, 635.375, 7), "an odd sample's interval");
    ok(spans(stats_median_interval(&even, 1), 437.5, 640, 7), "an even sample's interval");
    struct interval shift = stats_shift_interval(&odd, &even, 1);
    ok(spans(shift, -152.875, 137, 7), "the interval of a shift");
    ok(spans(stats_shift_interval(&odd, &even, 1), shift.low, shift.high, 0),
       "a seed always gives the same interval");
    ok(isnan(stats_median_interval(&(struct sample){odd.value, 5}, 1).low),
       "five values have no 95% interval");
    ok(isnan(stats_quantile(&(struct sample){0}, 0.5)), "no values have no median");
}

static void lines(void)
{
    struct sample x = {(double[]){1, 2, 3, 4, 5, 6}, 6};
    struct sample y = {(double[]){310, 371, 418, 490, 533, 601}, 6};
    struct line_fit fit = stats_fit(&x, &y);

    ok(near(fit.slope, 57.51428571428572, 1e-9) && near(fit.intercept, 252.5333333333333, 1e-9) &&
           near(fit.r2, 0.996922429696159, 1e-9),
       "a fitted line");
    x.count = y.count = 1;
    ok(isnan(stats_fit(&x, &y).slope), "one point has no slope");
}

int main(void)
{
    proportions();
    samples();
    lines();
    return tap_done();
}
