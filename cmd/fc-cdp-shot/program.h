/* What fc-cdp-shot's files share. */
#pragma once

#include "cli/stage.h"
#include "shot/shot.h"

/* The command line's. Each request has a process of its own, and lays its options over the copy
 * there. */
struct program {
    char *output, *dir, *cdp; /* or NULL */
    int jobs;
    struct shot_settings settings;
};

/* request.c: one request, from the claim to the release. The job's context is the program. */
int request_work(struct job *job);

/* output.c: checks -o against the formats, which it may choose, and makes -d. */
int output_prepare(struct program *program);

/* Writes a shot's files, and names them in its result. */
int output_write(const struct program *program, const struct shot *shot);
