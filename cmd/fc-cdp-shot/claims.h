/* The names that this run has written under, shared by the processes of all its requests. */
#pragma once

#include <stdbool.h>

/* Call it before the first request's process is started. */
int claims_open(void);

/* 1 if nobody has claimed `name` before, else 0; or -1. */
int claims_take(const char *name);
