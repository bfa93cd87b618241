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

/* Adds the one that fills local storage from a saved state's `origins`, which may be NULL. */
void setup_add_storage(cJSON *commands, const cJSON *origins);

enum child_kind {
    CHILD_FRAME,
    CHILD_POPUP,
    CHILD_SHARED_WORKER,
    CHILD_SERVICE_WORKER,
    CHILD_WORKER
};

/* The same for a target that the tab has started. */
cJSON *setup_child_commands(const struct shot_settings *settings, const char *agent,
                            enum child_kind kind);

/* Those of a default shot in a clone. */
cJSON *setup_default_commands(void);

/* Equal for equal commands. The caller frees it. */
char *setup_name(const cJSON *commands);
