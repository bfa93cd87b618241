/* The conditions under which a record's figures may be published. See fc-reqbench(1). */
#pragma once

#include "base/json.h"

/*
 * Adds "gates", "reasons" and "publishable" to an analysis of `record` that has its figures.
 * "reasons" has the text of each gate that failed.
 */
void gates_judge(cJSON *analysis, const cJSON *record);
