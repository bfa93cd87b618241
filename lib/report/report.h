/* Reports of an analysis (see bench/analysis.h). All its text is treated as a stranger's. */
#pragma once

#include "base/json.h"

/* Plain text, safe for a terminal, which the caller frees. */
char *report_summary(const cJSON *analysis);

/* One HTML page that loads and runs nothing. `records` are those analyzed, in order. */
void report_page(struct buf *page, const cJSON *analysis, const cJSON *records);
