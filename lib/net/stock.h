/*
 * A pool's ready slots, and the threads that build them. There is one stock in a process.
 *
 * It keeps --pool slots. Each time that it is found empty it aims for one more, and it goes back
 * once the requests have stopped.
 */
#pragma once

#include "net/slot_build.h"

/* `settings` must last. */
void stock_open(const struct pool_settings *settings);

/* A ready slot, or else one built now. `in_use` slots, already lent, bound the growth. */
int stock_take(struct built_slot *slot, size_t in_use);

/* Builds what is missing, in the background. */
void stock_refill(void);

struct stock_figures {
    size_t ready;
    double on_demand, built, build_ms;
};
struct stock_figures stock_figures(void);
