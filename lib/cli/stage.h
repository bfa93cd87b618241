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

#include "cli/batch.h"
#include "cli/cli.h"
#include "descriptor/reader.h"
#include "job/job.h"
#include "job/throttle.h"

struct stage {
    const char *phase; /* the first value of job->phase */
    size_t jobs;       /* 0 works in this process, one request after another */
    bool detached;     /* workers outlive the stage, and hold none of its streams */
    bool last;         /* ends a pipeline: removes secrets, and fails on empty input */
    bool paces;        /* it starts the work on pages, so a crawl's delays are its to keep */
    bool quiet;        /* writes no lines: standard output is the workers' */

    /* May correct `jobs`. It takes time, so it is asked only once a second request waits. */
    struct room (*room)(size_t jobs);

    /* Adds to job->descriptor. A failure becomes the request's error. */
    int (*work)(struct job *job);
    void *context;
};

/* Returns as a command's `run` does. */
int stage_run(const struct stage *stage, const cJSON *options, const struct strings *operands);
