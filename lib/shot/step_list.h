/* What --steps asks to be done in a page. See fc-cdp-shot(1). */
#pragma once

#include "base/json.h"

enum { STEPS_MAX = 1000 };

enum step_verb { STEP_GOTO, STEP_CLICK, STEP_FILL, STEP_PRESS, STEP_SELECT, STEP_HOVER, STEP_WAIT };

/* Zeroed, it is empty. */
struct step_list {
    struct step {
        enum step_verb verb;
        char *target; /* a selector; a URL; or NULL for a key that goes where the focus is */
        char *value;  /* the text, option or key; or NULL */
        char *secret; /* the name of the one that stands for the text, or NULL */
    } * each;
    size_t count;
};

/* These replace the list, and fail with ERROR_USAGE. */
int step_list_read(struct step_list *list, const cJSON *array);
int step_list_load(struct step_list *list, const char *path);

void step_list_free(struct step_list *list);

const char *step_verb_name(enum step_verb verb);
