/* What a memory server has, shared by its threads: the memory, the working set and its figures. */
#pragma once

#include "mem/session.h"
#include "mem/sources.h"

#include <sys/resource.h>

struct memory_state {
    pthread_mutex_t lock;
    struct sources sources;
    struct working_set set;
    struct golden golden; /* no manifest when serving a bare file */
    char *warning;        /* for the next client to show */

    double clones, live;
    struct fault_counts counts;
    unsigned char *last_seen;
    cJSON *last; /* the figures of the last clone's set */
};

#define MEMORY_STATE_INIT                                                                          \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* Either loads the state, unless it is loaded. The first takes a golden's folder. */
int memory_state_open(struct memory_state *state, const char *folder);
int memory_state_open_file(struct memory_state *state, const char *path, size_t page_size);

/* Counts a session in and, with `prefault`, fills in its plan. */
void memory_state_admit(struct memory_state *state, struct session *session, bool prefault);

/*
 * Looks at what a stopped clone did, and with `learn` merges that into the working set. Returns
 * the clone's figures, which the caller owns.
 */
cJSON *memory_state_review(struct memory_state *state, const struct session *session, bool learn);

/* Stores the working set beside the golden, without holding up clones. One thread at a time. */
int memory_state_save(struct memory_state *state);

void memory_state_dismiss(struct memory_state *state, const struct session *session);

/* The caller owns the report. */
cJSON *memory_state_report(struct memory_state *state);
