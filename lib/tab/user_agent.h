/* What a browser with a given User-Agent says of itself in other ways. */
#pragma once

#include "base/json.h"

/* A phone's, with the version of the browser's own. The caller frees it. */
char *user_agent_of_phone(const char *real);

/* For navigator.platform; or NULL if the text names no system. */
const char *user_agent_platform(const char *agent);

/* CDP's UserAgentMetadata, which the caller owns; or NULL for a browser that has no client hints.
 */
cJSON *user_agent_hints(const char *agent);
