#include "clone/state.h"

#include "base/scope.h"

static const struct {
    enum clone_state from;
    enum clone_event event;
    enum clone_state to;
} arrows[] = {
    {CLONE_STARTING, CLONE_PREPARE, CLONE_PREPARED},
    {CLONE_STARTING, CLONE_OFFER, CLONE_OFFERED},
    {CLONE_PREPARED, CLONE_OFFER, CLONE_OFFERED},
    {CLONE_OFFERED, CLONE_CLAIM, CLONE_CLAIMED},
    {CLONE_OFFERED, CLONE_KEEP, CLONE_KEPT_UNUSED},
    {CLONE_CLAIMED, CLONE_FAIL, CLONE_FAILING},
    {CLONE_CLAIMED, CLONE_LEAVE, CLONE_RELEASED},
    {CLONE_FAILING, CLONE_KEEP, CLONE_KEPT_CLAIMED},
    {CLONE_FAILING, CLONE_LEAVE, CLONE_ENDED},
    {CLONE_KEPT_UNUSED, CLONE_CLAIM, CLONE_KEPT_CLAIMED},
    {CLONE_KEPT_CLAIMED, CLONE_LEAVE, CLONE_KEPT_IDLE},
    {CLONE_KEPT_IDLE, CLONE_CLAIM, CLONE_KEPT_CLAIMED},
};

enum clone_state clone_state_after(enum clone_state state, enum clone_event event)
{
    if (event == CLONE_END && !clone_state_is_over(state))
        return CLONE_ENDED;
    for (size_t i = 0; i < COUNT(arrows); i++)
        if (arrows[i].from == state && arrows[i].event == event)
            return arrows[i].to;
    return state;
}

bool clone_state_is_kept(enum clone_state state)
{
    return state == CLONE_KEPT_UNUSED || state == CLONE_KEPT_CLAIMED || state == CLONE_KEPT_IDLE;
}

static bool has_client(enum clone_state state)
{
    return state == CLONE_CLAIMED || state == CLONE_FAILING || state == CLONE_KEPT_CLAIMED;
}

bool clone_state_is_used(enum clone_state state)
{
    return has_client(state) || state == CLONE_KEPT_IDLE;
}

bool clone_state_is_over(enum clone_state state)
{
    return state == CLONE_RELEASED || state == CLONE_ENDED;
}

const char *clone_state_name(enum clone_state state)
{
    if (has_client(state))
        return "claimed";
    return state == CLONE_PREPARED ? "prepared" : clone_state_is_kept(state) ? "kept" : "ready";
}
