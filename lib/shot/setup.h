/* What a tab's renderer must be told before a navigation. */
#pragma once

#include "base/json.h"

/* Whether setup_commands() needs the browser's own user agent. */
bool setup_needs_agent(const cJSON *settings);

/*
 * An array of {"purpose", "method", "params"}, which the caller owns. The refusal of one with no
 * purpose does not matter.
 */
cJSON *setup_commands(const cJSON *settings, const char *agent, bool foreign_browser);

/* Equal for equal commands. The caller frees it. */
char *setup_name(const cJSON *commands);
