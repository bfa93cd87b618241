/*
 * Giving a job to a prepared clone, whose keeper is another process than the job's worker.
 *
 *   worker                               keeper
 *   the job, its channel, the pool  -->  resumes and wakes the clone
 *                                   <--  awake
 *   confirmed                       -->  answers the job
 *
 * Only the last word lets the keeper answer, so one that the worker gave up on never does.
 */
#pragma once

#include "clone/settings.h"
#include "job/job.h"

/* The worker's side. `since` is for descriptor_time(). */
int handover_give(int keeper, const struct job *job, const struct clone_terms *terms, double since,
                  int pool);

struct handover {
    struct job job;
    struct clone_terms terms;
    double since;
    int pool; /* a connection that keeps the pool of prepared clones */
};

/* The keeper's side. The rest is for the life of its process. */
int handover_receive(int worker, struct handover *handover);
int handover_confirm(int worker);
