/*
 * When a memory server learns from a clone, and when it stores what it has learnt. Looking at a
 * clone means comparing all its private pages, and storing means a sync, so both are rare.
 */
#pragma once

#include "mem/server_state.h"

/* Whether a clone that could teach the working set should. */
bool learning_take_turn(void);

/* Whether one with no prefault should be looked at all the same, for the server's figures. */
bool learning_take_look(void);

/* The working set has changed, and is to be stored before long. */
void learning_note(struct memory_state *state);

/* Stores it now, if it has changed. */
void learning_save(struct memory_state *state);
