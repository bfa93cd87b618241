/*
 * A clone's keeper: the process that owns it from its restore to its end, through the states of
 * state.h. A request's worker becomes one, unless it can hand its job to one that was prepared.
 */
#pragma once

#include "clone/settings.h"
#include "job/job.h"

/* A stage's work. The job's context is a struct clone_settings. */
int keeper_work(struct job *job);

/* The life of a prepared clone's keeper, which the pool has started. */
int keeper_wait_prepared(const struct clone_filter *for_leases);
