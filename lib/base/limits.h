/* This process's resource limits, as ulimit(1) sets them. */
#pragma once

/* Raises the soft limits on descriptors and processes to the hard ones. */
void limits_raise(void);

/* The limits that a server would inherit, as text that the caller frees. */
char *limits_describe(void);

/* The soft limit on descriptors. */
double limits_files(void);

/* How many more processes and threads this user may have, counted no further than `enough`. */
double limits_task_room(double enough);
