/*
 * Scripts in the page: the user's in its own world, and ours, from lib/shot/js, in an isolated one.
 * Values are awaited and belong to the caller. An exception is ERROR_SCRIPT.
 */
#pragma once

#include "tab/tab.h"

int script_send(struct tab *tab, const char *expression);
cJSON *script_await(struct tab *tab, int id);

/* Calls one of ours, named as "FILE.FUNCTION", in a frame or in the main one. These free
 * `argument`. */
cJSON *script_call_in(struct tab *tab, struct page_frame *frame, const char *function,
                      cJSON *argument);
cJSON *script_call(struct tab *tab, const char *function, cJSON *argument);

/* Frees the value of a script, if it gave one. Otherwise it fails, under the name `what`. */
int script_outcome(cJSON *value, const char *what);
