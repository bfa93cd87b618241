/* What a build and a fork share: running machines on a draft, and the steps after its snapshot. */
#pragma once

#include "bake/bake.h"
#include "clone/machine.h"

enum { STEP_SECONDS = 1800 };

/* Each machine gets a process of its own; see machine.h. That must reopen the drafts it uses. */
int step_in_child(int (*work)(void *), void *context);
int step_reopen(struct golden *draft);

/* Leaves the browser with no renderer and at most a standby tab, and `cached` in memory. */
int step_freeze_browser(struct machine *machine, const struct golden *draft, const char *package,
                        char *const *cached);

/* Releases the machine. A failure keeps its cause, and gains the end of the console. */
int step_conclude(struct machine *machine, int result, bool teach);

/* Puts the draft's name, the time and our version in its manifest. */
void step_label(struct golden *draft);

/* Hashes it, records the working set of trial clones on `site`, and publishes it. */
int step_finish(struct golden *draft, const cJSON *site, void (*progress)(const char *));
