/*
 * Running --steps. js/steps.js finds each element, and the browser's own input acts on it, so the
 * page's events are trusted ones.
 *
 * A step may lead to another document, which ends the wait in progress. The count of steps done
 * outlasts that, so the next attempt goes on from there. A step counts as done once its input has
 * been sent.
 *
 * An element is looked for in the pop-ups that the steps have opened before it is in the page.
 */
#pragma once

#include "shot/step_list.h"
#include "tab/tab.h"

/* The names of the fields that secrets are typed into are added to `secret_fields`. */
struct steps *steps_new(struct tab *tab, const struct step_list *list,
                        struct strings *secret_fields);
void steps_free(struct steps *steps);

/* Runs those that are left. */
int steps_run(struct steps *steps);
size_t steps_done(const struct steps *steps);

/* After a failure: if a step was at work, puts its name in the error and returns true. */
bool steps_blame(struct steps *steps);
