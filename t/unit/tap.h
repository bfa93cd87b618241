/* TAP for unit tests, and a seeded generator for property tests. */
#pragma once

#include "base/scope.h"

#include <stdio.h>

static int tap_count, tap_failures;

static inline bool tap_report(bool passed, const char *what, int line)
{
    printf("%sok %d - %s\n", passed ? "" : "not ", ++tap_count, what);
    if (!passed)
        printf("# line %d; last error: %s\n", line, error_message());
    tap_failures += !passed;
    return passed;
}

static inline bool tap_same(const char *got, const char *wanted, const char *what, int line)
{
    bool same = got && wanted ? !strcmp(got, wanted) : got == wanted;

    if (!tap_report(same, what, line))
        printf("#    got: %s\n# wanted: %s\n", got ? got : "(null)", wanted ? wanted : "(null)");
    return same;
}

#define ok(condition, what) tap_report(condition, what, __LINE__)
#define is(got, wanted, what) tap_same(got, wanted, what, __LINE__)

static inline int tap_done(void)
{
    printf("1..%d\n", tap_count);
    return tap_failures != 0;
}

/* A number below `bound`. $FCVM_TEST_SEED picks another sequence. */
static inline uint32_t pick(size_t bound)
{
    static uint64_t state;

    if (!state) {
        const char *seed = getenv("FCVM_TEST_SEED");
        state = (seed ? strtoull(seed, NULL, 10) : 1) * 0x9e3779b97f4a7c15U | 1;
    }
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return (uint32_t)((state >> 16) % bound);
}

/* One check, that a property which picks its own input holds every time. */
static inline bool for_all(int times, bool (*property)(void), const char *what)
{
    while (times && property())
        times--;
    return ok(!times, what);
}

/* Appends fewer than `most` of `pieces`, an array of strings in which "" stands for a NUL. */
#define add_noise(into, pieces, most)                                                              \
    for (size_t left_ = pick(most); left_; left_--) {                                              \
        const char *piece_ = (pieces)[pick(COUNT(pieces))];                                        \
        buf_add(into, piece_, MAX(strlen(piece_), 1));                                             \
    }
