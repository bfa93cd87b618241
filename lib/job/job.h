/*
 * One request in the hands of a worker: a process that a filter or the lease server has started for
 * it. Their channel carries lines of JSON: the descriptor, messages as strings, and pauses as
 * numbers.
 */
#pragma once

#include "base/child.h"
#include "base/json.h"

struct job {
    cJSON *descriptor;
    void *context;     /* the stage's */
    const char *phase; /* error.stage, should the work fail */
    int channel;       /* to the stage; hung up when that has gone */
    bool answered;
    size_t number;  /* among the requests that this stage works on, from 1 */
    int output;     /* the stage's output, if that is a pipe, by O_PATH; or -1 */
    bool held;      /* job_answer() waits until the stage's reader has caught up */
    bool ran_short; /* its failure is a shortage, so the stage may try it again */
};

/* Starts a worker on `job`, and returns our end of its channel. A `detached` one outlives us, and
 * holds none of our streams. */
int job_start(struct job *job, int (*work)(struct job *job), bool detached, struct child *worker);

/* The next whole line from a worker, which the caller owns: its descriptor, which is inside an
 * array if it ran short; a warning as a string; or job_slow_host()'s number. NULL until there is
 * one. */
cJSON *job_take_line(struct buf *said);

/* For workers: write the line now; have a message shown; stop counting against `jobs`. */
int job_answer(struct job *job);
void job_warn(const struct job *job, const char *message);

/* Sends any line, and frees it. Only the lease server hears objects after the answer. */
void job_tell(const struct job *job, cJSON *line);
void job_leave(struct job *job);

/* Asks the stage, if it paces requests by host, to start none to this one's for a while. */
void job_slow_host(const struct job *job, double seconds);

/* Puts the last error in the descriptor. */
void job_fail(struct job *job, const char *phase);

/* Whether the job's line may still be on its way: the stage is stopped, or its reader is behind. */
bool job_is_held_up(const struct job *job);
