/* What a tab's renderer must be told before a navigation. */
#pragma once

#include "shot/settings.h"

/* Whether setup_commands() needs the browser's own user agent. */
bool setup_needs_agent(const struct shot_settings *settings);

/* The agent that the settings choose, which the caller frees; or NULL for the browser's own. */
char *setup_agent(const struct shot_settings *settings, const char *real);

/*
 * An array of {"purpose", "method", "params"}, which the caller owns. The refusal of one with no
 * purpose does not matter.
 */
cJSON *setup_commands(const struct shot_settings *settings, const char *agent,
                      bool foreign_browser);

/* Whether frames of other sites and workers must be told anything; and what, in the same form. */
bool setup_reaches_children(const struct shot_settings *settings);
cJSON *setup_child_commands(const struct shot_settings *settings, const char *agent,
                            bool outlives_tab);

/* Those of a default shot in a clone. */
cJSON *setup_default_commands(void);

/* Equal for equal commands. The caller frees it. */
char *setup_name(const cJSON *commands);
