/* What a memory server has, shared by its threads: the store, the working set and its figures. */
#pragma once

#include "golden/golden.h"
#include "mem/session.h"

struct memory_source {
    pthread_mutex_t lock;
    struct store store;
    struct working_set set;
    struct golden golden; /* no manifest when serving a bare file */
    char *warning;        /* for the next client to show */

    double clones, live;
    struct tally tally;
    unsigned char *last_seen;
    cJSON *last; /* the figures of the last clone's set */
};

#define MEMORY_SOURCE_INIT                                                                         \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* Either loads the source, unless it is loaded. The first takes a golden's folder. */
int memory_source_open(struct memory_source *source, const char *folder);
int memory_source_open_file(struct memory_source *source, const char *path, size_t page_size);

/* Counts a session in and, with `replay`, fills in its plan. */
void memory_source_admit(struct memory_source *source, struct session *session, bool replay);

/*
 * Looks at what a stopped clone did, and with `learn` merges that into the working set. Returns
 * the clone's figures, which the caller owns.
 */
cJSON *memory_source_review(struct memory_source *source, const struct session *session,
                            bool learn);

/* Stores the working set beside the golden, without holding up other clones meanwhile. */
void memory_source_save(struct memory_source *source);

void memory_source_dismiss(struct memory_source *source, const struct session *session);

/* The caller owns the report. */
cJSON *memory_source_report(struct memory_source *source);
