/*
 * What a tab must be told before a navigation. Commands are an array of {"purpose", "method",
 * "params"}, which the caller owns. The refusal of one with no purpose does not matter.
 */
#pragma once

#include "tab/setup_run.h"

/* Whether the settings choose an agent that is made from the browser's own; and that agent, which
 * the caller frees. */
bool setup_needs_agent(const struct tab_settings *settings);
char *setup_agent(const struct tab_settings *settings, const char *real);

/* For the tab's renderer. `storage` is a saved state's "origins", or NULL. */
cJSON *setup_renderer(const struct tab_settings *settings, const cJSON *storage,
                      bool foreign_browser);

/* The same for the default settings, in a clone. */
cJSON *setup_default(void);

/* Equal for equal commands. The caller frees it. */
char *setup_name(const cJSON *commands);

/* Adds what the browser does without a renderer. `cookies` are a saved state's, or NULL. */
void setup_add_network(cJSON *commands, const struct tab *tab, const cJSON *cookies);

/* Takes over `params`. A `purpose` is the setting to blame, or SETUP_OURS. */
void setup_add(cJSON *commands, const char *purpose, const char *method, cJSON *params);
#define SETUP_OURS "a command of ours"
#define SETUP_SAVED "--cookies"

/* A method of our own. Its parameters are an array of {"origin", "indexedDB"}. */
#define SETUP_DATABASES "fcvm.restoreDatabases"

enum child_kind {
    CHILD_FRAME,
    CHILD_POPUP,
    CHILD_SHARED_WORKER,
    CHILD_SERVICE_WORKER,
    CHILD_WORKER
};

/* For a target that the tab has started. */
cJSON *setup_child(const struct tab_settings *settings, enum child_kind kind);
