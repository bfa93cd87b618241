/* Headers, passwords and cookies among the options. No message here quotes one. */
#pragma once

#include "base/json.h"

/* Checks those in `options`, and replaces the names of files with what is in them. */
int secrets_load(cJSON *options);
