/*
 * Running our scripts in every frame of a page, whatever its origin.
 *
 * A script cannot reach into a frame of another origin, so each frame is asked in turn: first for
 * the frames that it holds, and then, with their results, for its own. A frame that fails or hangs
 * costs only its own part. A page with no frames takes one call.
 */
#pragma once

#include "tab/tab.h"

enum { FRAMES_DEPTH_MAX = 8 };

/*
 * Runs a task of lib/shot/js in the frames that it chooses, innermost first, and gives the main
 * frame's value. If one did not answer in time, or there were too many, it sets *missed, or TAB_CUT
 * if that is NULL. It frees `options`.
 */
cJSON *frames_visit(struct tab *tab, const char *task, cJSON *options, bool *missed);

/* The frame that a script in `parent` has put in fcvm.frames[0], ready for script_call_in(). */
struct page_frame *frames_enter(struct tab *tab, const struct page_frame *parent, double until);
