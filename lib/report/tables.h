/* An analysis, as the words and tables that both forms of a report show. */
#pragma once

#include "base/json.h"

/*
 * The caller owns these arrays. Warnings are sentences that must stay with the figures; facts say
 * what was measured, and where. A table is {title, note, rows}, and its first row is the heading.
 */
cJSON *report_warnings(const cJSON *analysis);
cJSON *report_facts(const cJSON *analysis);
cJSON *report_tables(const cJSON *analysis);

/* A number with as many decimals as suit its size, or "-". The caller frees it. */
char *report_number(double value);
