#include "job/throttle.h"

#include "base/wait.h"

/* No event says when other programs have let go, so a request that is alone tries at intervals. */
enum { RETRY_MS = 100, GIVE_UP_MS = 5000, SUCCESSES_A_STEP = 64 };

struct throttle throttle_for(struct room room)
{
    return (struct throttle){room, MIN(room.wanted, room.most)};
}

bool throttle_has_room(const struct throttle *throttle, size_t busy, double *wake)
{
    if (busy >= throttle->allowed)
        return false;
    if (now_ms() >= throttle->resume_at)
        return true;
    *wake = MIN(*wake, throttle->resume_at);
    return false;
}

bool throttle_back_off(struct throttle *throttle, size_t others)
{
    throttle->allowed = MAX(MIN(throttle->allowed, others), 1);
    throttle->successes = 0;
    if (others)
        return true;
    if (throttle->short_since == 0)
        throttle->short_since = now_ms();
    if (now_ms() - throttle->short_since > GIVE_UP_MS)
        return false;
    throttle->resume_at = now_ms() + RETRY_MS;
    return true;
}

void throttle_succeed(struct throttle *throttle)
{
    throttle->short_since = 0;
    if (++throttle->successes % SUCCESSES_A_STEP == 0)
        throttle->allowed =
            MIN(throttle->allowed + 1, MIN(throttle->room.wanted, throttle->room.most));
}
