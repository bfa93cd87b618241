/*
 * The loop of every filter: read requests, have each worked on, write one line for each.
 *
 * With `jobs`, each request gets a process of its own, so the work is straight-line code, a crash
 * costs one line, and nothing builds up over a long list. A worker may answer and carry on, as a
 * clone's keeper does; it counts against `jobs` until it exits or calls job_leave().
 *
 * A slow reader holds up a pipeline, and loses nothing. The last stage goes on claiming the clones
 * that it is offered, but keeps them until their lines are written, so no more are restored.
 */
#pragma once

#include "base/child.h"
#include "cli/batch.h"
#include "cli/cli.h"
#include "cli/throttle.h"
#include "descriptor/reader.h"

struct job {
    cJSON *descriptor;
    void *context;    /* the stage's */
    const char *step; /* error.stage, should the work fail */
    int channel;      /* to the stage; hung up when that has gone */
    bool answered;
    size_t number;  /* among the requests that this stage works on, from 1 */
    int output;     /* the stage's output, if that is a pipe, by O_PATH; or -1 */
    bool held;      /* job_answer() waits until the stage's reader has caught up */
    bool ran_short; /* its failure is a shortage, so the stage may try it again */
};

struct stage {
    const char *step; /* the first value of job->step */
    size_t jobs;      /* 0 works in this process, one request after another */
    bool detached;    /* workers outlive the stage, and hold none of its streams */
    bool last;        /* ends a pipeline: removes secrets, and fails on empty input */
    bool paces;       /* it starts the work on pages, so a crawl's delays are its to keep */
    bool quiet;       /* writes no lines: standard output is the workers' */

    /* May correct `jobs`. It takes time, so it is asked only once a second request waits. */
    struct room (*room)(size_t jobs);

    /* Adds to job->descriptor. A failure becomes the request's error. */
    int (*work)(struct job *job);
    void *context;
};

/* Returns as a command's `run` does. */
int stage_run(const struct stage *stage, const cJSON *options, const struct strings *operands);

/* Starts a worker on `job`, and returns our end of its channel. */
int job_start(const struct stage *stage, struct job *job, struct child *worker);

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
void job_fail(struct job *job, const char *step);

/* Whether the job's line may still be on its way: the stage is stopped, or its reader is behind. */
bool job_is_held_up(const struct job *job);
