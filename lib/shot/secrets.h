/* Headers, passwords and cookies among the options. No message here quotes one. */
#pragma once

#include "shot/settings.h"

/* Checks those that were given, reads the files that they name, and adds them to the settings. */
int secrets_load(struct shot_settings *settings);

/* Of a --secret; the last of that name, or NULL. */
const char *secrets_value(const struct shot_settings *settings, const char *name);

/* Once a request's options are in: fails if a step names a secret that there is not. */
int secrets_check_steps(const struct shot_settings *settings);
