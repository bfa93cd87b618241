/* What a build and a fork share: running machines on a draft, and the steps after its snapshot. */
#pragma once

#include "bake/bake.h"
#include "bake/warm.h"
#include "clone/machine.h"

enum { STEP_SECONDS = 1800 };

/*
 * Each machine gets a process of its own; see machine.h. That must reopen the drafts it uses. The
 * `size` bytes that `work` finds zeroed in its second argument come back in `answer`.
 */
typedef int step_work(void *context, void *answer);
int step_in_child(step_work *work, void *context, void *answer, size_t size);
int step_reopen(struct golden *draft);

/* Leaves the browser with at most a standby tab, the best that it can have, and `cached` in memory.
 */
int step_freeze_browser(struct machine *machine, const struct manifest *manifest,
                        char *const *cached, struct standby_tab *standby);

/* Releases the machine. A failure keeps its cause, and gains the end of the console. */
int step_conclude(struct machine *machine, int result, bool teach);

/* Puts the draft's name, the time and our version in its manifest. */
void step_label(struct golden *draft);

/* Opens the files of a draft that machine_save() is to fill. */
int step_create_files(const struct golden *draft, struct fds *files);

/* Gives a draft with saved files the rest of its parent's, and a manifest with no standby tab. */
int step_inherit(struct golden *draft, const struct golden *parent);

/* Notes a draft's standby tab, and hashes it, after which it can be cloned. */
int step_seal(struct golden *draft, const struct standby_tab *standby,
              void (*progress)(const char *));

/* pack.c: replaces a sealed draft with an unsealed one. A failure leaves it as it was. */
int step_pack(struct golden *draft, const struct warm_site *site, void (*progress)(const char *));

/*
 * trials.c: seals it, tries clones of it on `site`, and publishes it.
 * Or it does not publish it, and says why: clones of a warm renderer drew the same number, or the
 * tab that is drawn on demand did not give the picture that the ordinary one gave.
 */
enum { STEP_REPEATS = 1, STEP_MISDRAWS };
int step_finish(struct golden *draft, const struct standby_tab *standby,
                const struct warm_site *site, void (*progress)(const char *));
