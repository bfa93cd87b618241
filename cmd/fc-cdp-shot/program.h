/* What fc-cdp-shot's files share. */
#pragma once

#include "cli/stage.h"
#include "shot/shot.h"

/* The command line's. Each request has a process of its own, and lays its options over the copy
 * there. */
struct program {
    char *output, *dir, *cdp; /* or NULL */
    int jobs;
    size_t number; /* of the request, in this run */
    struct shot_settings settings;
};

/* request.c: one request, from the claim to the release. The job's context is the program. */
int request_work(struct job *job);

/* output.c: checks -o against the formats, which it may choose, and makes -d. */
int output_prepare(struct program *program);

/* Checks -o against one request's settings. */
int output_check(const struct program *program, bool has_pcap);

/* These write a shot's files, and name them in its result or its error. `pcap` may be empty. */
int output_write(const struct program *program, const struct shot *shot, const struct buf *pcap);
int output_write_evidence(const struct program *program, const struct shot *shot,
                          const struct buf *pcap);
