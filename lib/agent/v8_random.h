/*
 * V8's random number generators, as they lie in a renderer's memory. Each is three words: a seed,
 * and a xorshift128+ state that began as a hash of that seed. So one can be recognised with no
 * knowledge of the build, by stepping the seed's first state until it meets the other two words.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct v8_random {
    uint64_t seed, state[2];
};

/* One that has given more numbers than this is not recognised. */
enum { V8_RANDOM_STEPS_MAX = 256 };

struct v8_random v8_random_seeded(uint64_t seed);
void v8_random_step(struct v8_random *generator);
bool v8_random_is_one(const struct v8_random *words);
