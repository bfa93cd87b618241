#include "tap.h"

#include "clone/state.h"

#define AFTER(...) after((enum clone_event[]){__VA_ARGS__, CLONE_EVENTS})

static enum clone_state after(const enum clone_event *events)
{
    enum clone_state state = CLONE_STARTING;

    for (; *events != CLONE_EVENTS; events++)
        state = clone_state_after(state, *events);
    return state;
}

/* Whatever happens, a clone that is not kept has one claimant, and nothing follows the end. */
static bool any_life_is_lawful(void)
{
    enum clone_state state = CLONE_STARTING;
    int claims = 0;

    for (int step = 0; step < 20; step++) {
        enum clone_event event = pick(CLONE_EVENTS);
        enum clone_state next = clone_state_after(state, event);
        claims += event == CLONE_CLAIM && next != state;
        if ((claims > 1 && !clone_state_is_kept(next) && next != CLONE_ENDED) ||
            (clone_state_is_over(state) && next != state))
            return false;
        state = next;
    }
    return true;
}

int main(void)
{
    ok(AFTER(CLONE_OFFER, CLONE_CLAIM, CLONE_LEAVE) == CLONE_RELEASED,
       "an ordinary clone is released");
    ok(AFTER(CLONE_PREPARE, CLONE_CLAIM) == CLONE_PREPARED,
       "a prepared one cannot be claimed before it is offered");
    ok(AFTER(CLONE_OFFER, CLONE_CLAIM, CLONE_FAIL, CLONE_LEAVE) == CLONE_ENDED,
       "a failed request teaches nothing");
    ok(AFTER(CLONE_OFFER, CLONE_CLAIM, CLONE_FAIL, CLONE_KEEP, CLONE_LEAVE) == CLONE_KEPT_IDLE,
       "--keep-failed keeps it");
    ok(AFTER(CLONE_OFFER, CLONE_KEEP, CLONE_CLAIM, CLONE_LEAVE, CLONE_CLAIM) == CLONE_KEPT_CLAIMED,
       "a kept one serves again");
    for_all(10000, any_life_is_lawful,
            "no order of events gives an ordinary clone a second claimant");
    return tap_done();
}
