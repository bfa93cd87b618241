/*
 * The working set: which pages of a golden its clones touch, and which they write.
 *
 * A page that was mapped ahead looks touched whether it was or not. So each clone leaves a
 * different thirty-second of the set out of its prefault, and those pages cool if it does not fault
 * them in. Writes are found by comparing contents, so a clone that teaches tells of all of them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What to do ahead for a page. A plan gets the last only from whole_blocks_make(). */
enum plan { PLAN_NOTHING, PLAN_HELD_OUT, PLAN_MAP, PLAN_COPY, PLAN_WHOLE };

/* What a clone did with a page: bits. */
enum { SEEN_PRESENT = 1, SEEN_PRIVATE = 2, SEEN_WRITTEN = 4 };

enum { HOLD_OUT_ROUNDS = 32 };

struct working_set {
    unsigned char *heat; /* by page */
    size_t pages, page_size;
    unsigned round;
};

void working_set_init(struct working_set *set, size_t pages, size_t page_size);

/*
 * Fills in one clone's plan. The kernel maps a file's pages in batches, so some are in the set
 * only for being near others; `exact` leaves those out, for a mode in which each costs a copy.
 */
void working_set_plan(struct working_set *set, bool exact, unsigned char *plan);

/* `exact` says that each page in `seen` that was not planned came by a fault of its own. */
void working_set_merge(struct working_set *set, const unsigned char *plan,
                       const unsigned char *seen, bool exact);

void working_set_count(const struct working_set *set, size_t *touched, size_t *written);

/*
 * The file "working-set" in a golden's folder, bound to `hash`, the hash of its memory. Having
 * none is no error; a damaged one is, and leaves the set as it was.
 */
int working_set_load(struct working_set *set, int dir, const char *hash);
int working_set_save(const struct working_set *set, int dir, const char *hash);
