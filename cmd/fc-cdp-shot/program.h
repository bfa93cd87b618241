/* What fc-cdp-shot's files share. `options` are the command line's, with "settings" added. */
#pragma once

#include "cli/stage.h"
#include "shot/shot.h"

/* request.c: one request, from the claim to the release. */
int request_work(struct job *job);

/* output.c: checks -o against the formats, which it may add to `settings`, and makes -d. */
int output_prepare(const cJSON *options, cJSON *settings);

/* Writes a shot's files, and names them in its result. */
int output_write(const cJSON *options, const struct shot *shot);
