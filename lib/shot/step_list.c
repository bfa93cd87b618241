#include "shot/step_list.h"

#include "base/text_file.h"
#include "tab/keys.h"

static const char *const verbs[] = {
    [STEP_GOTO] = "goto",     [STEP_CLICK] = "click", [STEP_FILL] = "fill", [STEP_PRESS] = "press",
    [STEP_SELECT] = "select", [STEP_HOVER] = "hover", [STEP_WAIT] = "wait"};

const char *step_verb_name(enum step_verb verb)
{
    return verbs[verb];
}

void step_list_free(struct step_list *list)
{
    while (list->count) {
        struct step *step = &list->each[--list->count];
        free(step->target);
        free(step->value);
        free(step->secret);
    }
    free(TAKE(list->each));
}

static int read_member(struct step *step, const cJSON *member)
{
    const char *key = member->string;
    char **field = !strcmp(key, "value")    ? &step->value
                   : !strcmp(key, "secret") ? &step->secret
                                            : NULL;

    for (size_t verb = 0; verb < COUNT(verbs); verb++) {
        if (!strcmp(key, verbs[verb])) {
            step->verb = verb;
            field = &step->target;
        }
    }
    if (!field)
        return fail(ERROR_USAGE,
                    "\"%.40s\" is none of goto, click, fill, press, select, hover, wait, "
                    "value and secret",
                    key);
    if (*field)
        return fail(ERROR_USAGE, "a step does one thing; make \"%s\" a step of its own", key);
    if (!cJSON_IsString(member))
        return fail(ERROR_USAGE, "\"%s\" takes text, in quotes", key);
    *field = xstrdup(member->valuestring);
    return 0;
}

static int read_step(struct step *step, const cJSON *given)
{
    for (const cJSON *member = cJSON_IsObject(given) ? given->child : NULL; member;
         member = member->next)
        if (read_member(step, member) < 0)
            return -1;
    if (!step->target || !*step->target)
        return fail(ERROR_USAGE, "it needs a verb and what to act on, as in {\"click\":\"#go\"}");
    if (step->verb == STEP_PRESS && !step->value)
        step->value = TAKE(step->target);
    if (step->verb == STEP_FILL)
        return !step->value == !step->secret ? fail(ERROR_USAGE, "fill takes a value or a secret")
                                             : 0;
    bool has_value = step->verb == STEP_PRESS || step->verb == STEP_SELECT;
    if (step->secret || !step->value == has_value)
        return fail(ERROR_USAGE, "%s takes %s", verbs[step->verb],
                    has_value ? "a value, and no secret" : "neither a value nor a secret");
    AUTO_JSON cJSON *key = step->verb == STEP_PRESS ? key_named(step->value) : NULL;
    return step->verb == STEP_PRESS && !key ? -1 : 0;
}

int step_list_read(struct step_list *list, const cJSON *array)
{
    const cJSON *each;

    step_list_free(list);
    if (!cJSON_IsArray(array) || cJSON_GetArraySize(array) > STEPS_MAX)
        return fail(ERROR_USAGE, "steps are a JSON array of at most %d objects", STEPS_MAX);
    list->each = xalloc(STEPS_MAX * sizeof *list->each);
    cJSON_ArrayForEach (each, array)
        if (read_step(&list->each[list->count++], each) < 0)
            return fail_context("step %zu", list->count);
    return 0;
}

int step_list_load(struct step_list *list, const char *path)
{
    AUTO_FREE char *text = text_file_load(path);
    AUTO_JSON cJSON *array = text ? json_parse(text, strlen(text)) : NULL;

    if (!text)
        return fail_within(ERROR_USAGE, "--steps");
    return !array || step_list_read(list, array) < 0 ? fail_within(ERROR_USAGE, "%s", path) : 0;
}
