#include "tap.h"

#include "agent/v8_random.h"

static uint64_t any_word(void)
{
    return (uint64_t)pick(UINT32_MAX) << 32 | pick(UINT32_MAX);
}

static struct v8_random used(size_t steps)
{
    struct v8_random generator = v8_random_seeded(any_word());

    while (steps--)
        v8_random_step(&generator);
    return generator;
}

static bool is_recognised(void)
{
    struct v8_random generator = used(pick(V8_RANDOM_STEPS_MAX + 1));
    return v8_random_is_one(&generator);
}

static bool damaged_is_not(void)
{
    struct v8_random generator = used(pick(V8_RANDOM_STEPS_MAX + 1));
    uint64_t *words[] = {&generator.seed, &generator.state[0], &generator.state[1]};

    *words[pick(COUNT(words))] ^= UINT64_C(1) << pick(64);
    return !v8_random_is_one(&generator);
}

int main(void)
{
    /*
     * The first number of node --random-seed=42. A context's state is the hash of the seed and of
     * its complement, and Math.random() draws 64 at a time and gives the last first.
     */
    struct v8_random generator = {
        42, {v8_random_seeded(42).state[0], v8_random_seeded(~UINT64_C(42)).state[0]}};
    for (int i = 0; i < 64; i++)
        v8_random_step(&generator);
    ok((double)(generator.state[0] >> 12) / 0x1p52 == 0.7939112874678715,
       "it gives V8's own numbers");

    for_all(1000, is_recognised, "a generator is recognised, however far it has stepped");
    for_all(1000, damaged_is_not, "one that differs by a bit is not");
    ok(!v8_random_is_one(&(struct v8_random){0}), "nor are zeros");
    return tap_done();
}
