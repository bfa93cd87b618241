/* Headers, passwords and cookies among the options. No message here quotes one. */
#pragma once

#include "shot/settings.h"

/* Checks those that were given, reads the files that they name, and adds them to the settings. */
int secrets_load(struct shot_settings *settings);
