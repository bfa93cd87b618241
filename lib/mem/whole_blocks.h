/*
 * Whole blocks: 2 MiB of a clone's memory in one private huge page. Under KVM each page that a
 * guest touches costs a second-stage fault, whatever the host has mapped ahead, and a huge page
 * costs one in the place of 512. It is also faster to copy, and to free, than the pages in it.
 */
#pragma once

#include "mem/session.h"

/* A block is copied whole if most clones write this many of its pages. Each page then costs at most
 * four of memory. */
enum { WHOLE_BLOCK_WRITTEN = 128 };

/*
 * For a paused clone in file mode, whose plan is filled in. Makes the blocks in the VMM's staging
 * area, as many as the host has huge pages for, and marks their pages PLAN_WHOLE.
 */
void whole_blocks_make(struct session *session);

/* The moves that put them in place, as struct memory_client has them. The caller owns those. */
cJSON *whole_blocks_moves(const struct session *session);
