/* fcvm's own programs, joined by pipes as a shell would join them. */
#pragma once

#include "base/child.h"
#include "base/json.h"

enum { PIPELINE_STAGES_MAX = 2 };

/* Zeroed, it has no stages. */
struct pipeline {
    struct child stage[PIPELINE_STAGES_MAX];
    size_t count;
    int output, complaints;
    struct buf unread;
};

#define AUTO_PIPELINE __attribute__((cleanup(pipeline_close)))

/* From now on, a wait for a line fails with ERROR_STOPPED while `fd` is readable. */
void pipeline_stop_on(int fd);
bool pipeline_stopped(void);

/* `stages` is a NULL-ended list of argv, each led by a sibling's name. `input` may be NULL. */
int pipeline_start(struct pipeline *pipeline, const char *const *const *stages, const cJSON *input);

/* The next line of output, which the caller owns. With none, the error quotes standard error. */
cJSON *pipeline_line(struct pipeline *pipeline, double deadline);

/* Reaps the stages, and fails if one did. pipeline_close() kills any that are left. */
int pipeline_wait(struct pipeline *pipeline, double deadline);
void pipeline_close(struct pipeline *pipeline);

/* Fails with a descriptor's "error", if it has one. */
int pipeline_check(const cJSON *line);

/* One filter on one request, to its end: its line, which the caller owns, unless that failed. */
cJSON *pipeline_filter(const char *const *argv, const cJSON *input, double deadline);

/* child_run() for a sibling. `output` may be NULL. */
int sibling_run(const char *const *argv, struct buf *output, double deadline);
