/*
 * A pool's ready slots, and the threads that build them. A process has one such pool.
 *
 * It keeps --pool slots. Each time that it is found empty it aims for one more, and it goes back to
 * --pool once the requests have stopped.
 */
#pragma once

#include "net/slot_build.h"

/* `settings` must last. */
void ready_slots_open(const struct pool_settings *settings);

/* A ready slot, or else one built now. `in_use` slots, already lent, bound the growth. */
int ready_slots_take(struct built_slot *slot, size_t in_use);

/* Builds what is missing, in the background. */
void ready_slots_refill(void);

struct ready_slots_figures {
    size_t ready;
    double on_demand, built, build_ms;
};
struct ready_slots_figures ready_slots_figures(void);
