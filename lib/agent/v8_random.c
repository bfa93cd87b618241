#include "agent/v8_random.h"

/* Pointers and small numbers are below this. A real state is too, but only once in 2^32. */
#define PLAIN_MAX (UINT64_C(1) << 48)

/* MurmurHash3's finaliser. */
static uint64_t mix(uint64_t word)
{
    word = (word ^ word >> 33) * UINT64_C(0xff51afd7ed558ccd);
    word = (word ^ word >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return word ^ word >> 33;
}

struct v8_random v8_random_seeded(uint64_t seed)
{
    return (struct v8_random){seed, {mix(seed), mix(~mix(seed))}};
}

void v8_random_step(struct v8_random *generator)
{
    uint64_t older = generator->state[0] ^ generator->state[0] << 23, newer = generator->state[1];

    generator->state[0] = newer;
    generator->state[1] = older ^ older >> 17 ^ newer ^ newer >> 26;
}

bool v8_random_is_one(const struct v8_random *words)
{
    if ((words->state[0] | words->state[1]) < PLAIN_MAX)
        return false;
    struct v8_random tried = v8_random_seeded(words->seed);
    for (int step = 0; step <= V8_RANDOM_STEPS_MAX; step++, v8_random_step(&tried))
        if (tried.state[0] == words->state[0] && tried.state[1] == words->state[1])
            return true;
    return false;
}
