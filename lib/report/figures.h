/* The pictures of an HTML report. */
#pragma once

#include "base/json.h"

/* Appends those that suit the analysis's kind. `record` is NULL for a set. */
void figures_draw(struct buf *page, const cJSON *analysis, const cJSON *record);
