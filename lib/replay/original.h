/* How a page looked when it was captured. It is kept in its HAR's page, under a key of ours. */
#pragma once

#include "replay/render.h"

#define ORIGINAL_KEY "_fcvm"

/* Adds it to a HAR of one page. */
void original_keep(cJSON *har, const cJSON *request, const struct rendering *seen);

/* Fills `seen` from a HAR's page, and returns a request for it, which the caller owns. */
cJSON *original_recall(const cJSON *page, struct rendering *seen);
