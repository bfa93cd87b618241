/* A request's worker, which gets it a clone, answers, and stays on as the clone's keeper. */
#pragma once

#include "cli/stage.h"
#include "clone/keeper.h"

/*
 * worker.c. Besides the command line's, job->options may have "idle", in seconds, and "lease": the
 * clone then ends when the job's channel is hung up, and holds that open until it has ended.
 */
int worker_run(struct job *job);

/* The second half of it: with the machine awake and the keeper open. `pool` is as below. */
void worker_keep(struct keeper *keeper, struct job *job, const char *target, int *pool,
                 double *since);

/* prepared.c */
extern const struct option_spec prepared_options[];

bool prepared_are_wanted(const cJSON *options);

/*
 * Whether a prepared clone has taken over the job. *pool becomes a connection to keep open until
 * the request's clone has ended or is kept, or -1.
 */
bool prepared_take(struct job *job, const struct machine_order *wanted, double since, int *pool);

/* Returns when the pool for this request is full. */
int prepared_fill(const struct machine_order *wanted);

/* The life of a prepared clone's keeper. */
int prepared_wait(void);
