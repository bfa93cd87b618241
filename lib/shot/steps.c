#include "shot/steps.h"

#include "base/text.h"
#include "base/wait.h"
#include "tab/frames.h"
#include "tab/keys.h"
#include "tab/popups.h"
#include "tab/script.h"

enum { TYPED_MAX = 500 };

struct steps {
    struct tab *tab;
    const struct step_list *list;
    struct strings *secret_fields;
    struct popups *popups; /* those that the steps have opened */
    struct tab *window;    /* the tab or the pop-up that the step is in */
    size_t done;
    const struct step *at_work; /* until the page that it leads to has loaded */
    char *obstacle;             /* why its element cannot be acted on yet, or NULL */
};

struct steps *steps_new(struct tab *tab, const struct step_list *list,
                        struct strings *secret_fields)
{
    struct steps *steps = xalloc(sizeof *steps);

    *steps = (struct steps){tab, list, secret_fields, .window = tab};
    return steps;
}

void steps_free(struct steps *steps)
{
    popups_end(steps->popups);
    free(steps->obstacle);
    free(steps);
}

size_t steps_done(const struct steps *steps)
{
    return steps->done;
}

static int await_input(struct tab *tab, int id)
{
    AUTO_JSON cJSON *reply = tab_await(tab, id);
    return reply ? 0 : -1;
}

/* Frees `key`. */
static int press(struct tab *tab, cJSON *key, bool awaited)
{
    json_set_string(key, "type", "keyDown");
    tab_post(tab, "Input.dispatchKeyEvent", json_copy(key));
    json_set_string(key, "type", "keyUp");
    json_remove(key, "text");
    if (awaited)
        return await_input(tab, tab_send(tab, "Input.dispatchKeyEvent", key));
    tab_post(tab, "Input.dispatchKeyEvent", key);
    return 0;
}

/* A key for a tab or a line end would leave the field, or send its form. */
static int type(struct tab *tab, const char *text)
{
    size_t length = strlen(text);

    if (!length)
        return press(tab, key_named("Delete"), true);
    if (length > TYPED_MAX || strpbrk(text, "\t\r\n"))
        return await_input(tab, tab_send(tab, "Input.insertText", json_make("{'text':%s}", text)));
    for (size_t size; *text; text += size) {
        size = MAX(utf8_decode(text, strlen(text), NULL), 1);
        if (press(tab, key_typing(text, size), !text[size]) < 0)
            return -1;
    }
    return 0;
}

static int point(struct tab *tab, const cJSON *found, bool click)
{
    static const char *const types[] = {"mouseMoved", "mousePressed", "mouseReleased"};

    for (int i = 0;; i++) {
        cJSON *event =
            json_make("{'type':%s,'x':%f,'y':%f,'button':%s,'buttons':%d,'clickCount':%d}",
                      types[i], json_number(found, "x", 0), json_number(found, "y", 0),
                      i ? "left" : "none", i == 1, i > 0);
        if (i == (click ? 2 : 0))
            return await_input(tab, tab_send(tab, "Input.dispatchMouseEvent", event));
        tab_post(tab, "Input.dispatchMouseEvent", event);
    }
}

static int check_origin(const struct tab *tab, const struct secret *secret, const char *theirs)
{
    if (tab_may_give(tab, secret, theirs))
        return 0;
    return fail(ERROR_DENIED,
                "its field belongs to %.200s, which may not have a secret; "
                "--secret-origin names those that may",
                theirs);
}

/*
 * Keys go to whatever has the focus, which another site's frame can take at any moment. So a secret
 * is handed to the element itself, and only a key that types nothing is pressed.
 */
static int insert_secret(struct tab *tab, const struct page_frame *frame, const char *origin,
                         const char *secret)
{
    struct cdp *cdp = tab_cdp(tab);
    AUTO_JSON cJSON *text = cJSON_CreateString(origin);
    AUTO_FREE char *quoted = json_print(text);
    /* The context id may now be another site's, so check `location`, which cannot be forged. */
    AUTO_FREE char *guarded = xformat("location.origin === %s && fcvm.target", quoted);
    AUTO_JSON cJSON *element = tab_await(
        tab, cdp_send(cdp, frame->session, "Runtime.evaluate",
                      json_make("{'expression':%s,'contextId':%d}", guarded, frame->world)));

    if (!element)
        return -1;
    cJSON *call = json_make("{'functionDeclaration':%s,'objectId':%j,'returnByValue':true,"
                            "'arguments':[{'value':%s}]}",
                            "function(text) { return fcvm.steps.insert.call(this, text) }",
                            json_get(element, "result.objectId"), secret);
    AUTO_JSON cJSON *inserted =
        script_await(tab, cdp_send(cdp, frame->session, "Runtime.callFunctionOn", call));
    if (inserted && !cJSON_IsTrue(inserted))
        return fail(ERROR_SELECTOR, "its field would not take the focus, or the text");
    return inserted ? press(tab, key_named("End"), true) : -1;
}

static cJSON *describe(const struct step *step)
{
    return json_make("{'verb':%s,'selector':%s,'value':%s}", step_verb_name(step->verb),
                     step->target, step->value ?: "");
}

static int pause_for(struct tab *tab, int frames)
{
    AUTO_JSON cJSON *drawn = script_call(tab, "steps.pause", cJSON_CreateNumber(frames));
    return drawn ? 0 : -1;
}

/* Whether the last failure was only that the step's pop-up closed, or went on to another page. */
static bool popup_moved(const struct steps *steps)
{
    return steps->window != steps->tab &&
           (error_code() == ERROR_REDIRECTS || error_code() == ERROR_BROWSER) &&
           tab_pinned(steps->tab) == tab_navigation(steps->tab)->commits;
}

/* Looks in the pop-ups, the newest first, and then in the page. */
static cJSON *locate(struct steps *steps, const struct step *step)
{
    AUTO_JSON cJSON *unready = NULL;
    bool missed = false;

    steps->window = steps->tab;
    if (popups_await(steps->popups) < 0)
        return NULL;
    for (size_t place = 0;; place++) {
        steps->window = popups_get(steps->popups, place) ?: steps->tab;
        AUTO_JSON cJSON *found =
            frames_visit(steps->window, "steps.locate", describe(step), &missed);
        if (found ? cJSON_IsObject(found) && !json_string(found, "why", NULL) : !popup_moved(steps))
            return TAKE(found);
        if (!unready && cJSON_IsObject(found))
            unready = TAKE(found);
        if (steps->window == steps->tab)
            return TAKE(unready) ?: cJSON_CreateNull();
    }
}

/*
 * No event says that an element can be acted on, so it is looked for each time the page is drawn.
 * One that is to be pointed at must be found in the same place twice in a row.
 */
static cJSON *await_element(struct steps *steps, const struct step *step)
{
    AUTO_JSON cJSON *before = NULL;

    do {
        AUTO_JSON cJSON *found = locate(steps, step);
        if (!found)
            break;
        const char *why =
            cJSON_IsObject(found) ? json_string(found, "why", NULL) : "nothing matches";
        if (!why && (!json_get(found, "x") || cJSON_Compare(found, before, true)))
            return TAKE(found);
        free(steps->obstacle);
        steps->obstacle = xstrndup(why ?: "it keeps moving", 200);
        cJSON_Delete(before);
        before = TAKE(found);
    } while (pause_for(steps->window, 1) == 0);
    return NULL;
}

static int use_keys(struct steps *steps, const struct step *step, const cJSON *found)
{
    struct tab *tab = steps->window;
    struct page_frame *frame = frame_list_find(tab_frames(tab), json_string(found, "frame", ""));
    const char *origin = json_string(found, "origin", "");
    const struct secret *secret =
        step->secret ? secrets_find(&tab_settings(tab)->secrets, SECRET_TYPED, step->secret) : NULL;

    if (!frame)
        return fail(ERROR_PROTOCOL, "the browser named a frame that it does not have");
    if (secret && check_origin(steps->tab, secret, origin) < 0)
        return -1;
    if (secret)
        strings_add(steps->secret_fields, xstrndup(json_string(found, "name", ""), TYPED_MAX));
    AUTO_JSON cJSON *takes_keys = script_call_in(tab, frame, "steps.focus", describe(step));
    if (!takes_keys)
        return -1;
    steps->done++;
    if (secret)
        return insert_secret(tab, frame, origin, secret->value);
    if (step->verb == STEP_FILL)
        return cJSON_IsTrue(takes_keys) ? type(tab, step->value) : 0;
    return press(tab, key_named(step->verb == STEP_SELECT ? "ArrowDown" : step->value), true);
}

/* A page that fails to load is shown as an error page, which the next attempt reports. */
static int go_to(struct steps *steps, const struct step *step)
{
    struct tab *tab = steps->tab;
    AUTO_JSON cJSON *resolved = script_call(tab, "steps.resolve", cJSON_CreateString(step->target));
    const char *url = cJSON_GetStringValue(resolved);

    if (!resolved)
        return -1;
    if (!url || (!starts_with(url, "http://") && !starts_with(url, "https://")))
        return fail(ERROR_INPUT, "not an http(s) URL");
    popups_end(steps->popups);
    steps->popups = popups_begin(tab);
    steps->done++;
    return await_input(tab, tab_send(tab, "Page.navigate", json_make("{'url':%s}", url)));
}

static bool is_open(const struct steps *steps, const struct tab *popup)
{
    const struct tab *each;

    for (size_t place = 0; (each = popups_get(steps->popups, place)) && each != popup; place++)
        continue;
    return each;
}

static int act(struct steps *steps, const struct step *step)
{
    struct tab *last = steps->window;

    steps->window = steps->tab;
    if (step->verb == STEP_GOTO)
        return go_to(steps, step);
    /* A key with no element goes where the step before it did, if that is still open. */
    if (!step->target && is_open(steps, last))
        steps->window = last;
    AUTO_JSON cJSON *found = step->target ? await_element(steps, step) : cJSON_CreateObject();
    if (!found)
        return -1;
    free(TAKE(steps->obstacle));
    if (step->target &&
        (step->verb == STEP_FILL || step->verb == STEP_SELECT || step->verb == STEP_PRESS))
        return use_keys(steps, step, found);
    steps->done++;
    if (step->verb == STEP_PRESS)
        return press(steps->window, key_named(step->value), true);
    return step->verb == STEP_WAIT ? 0 : point(steps->window, found, step->verb == STEP_CLICK);
}

/* The next step belongs to the page that this one leads to, if it leads anywhere. */
static int await_consequences(struct steps *steps)
{
    struct tab *tab = steps->tab;

    if ((steps->window != tab && pause_for(steps->window, 2) < 0 && !popup_moved(steps)) ||
        pause_for(tab, 2) < 0 || popups_await(steps->popups) < 0)
        return -1;
    while (navigation_pending(tab_navigation(tab)) ||
           tab_pinned(tab) != tab_navigation(tab)->commits)
        if (tab_step(tab, NO_DEADLINE) < 0)
            return -1;
    return 0;
}

int steps_run(struct steps *steps)
{
    const struct step_list *list = steps->list;

    if (list->count && !steps->popups)
        steps->popups = popups_begin(steps->tab);
    while (steps->done < list->count) {
        const struct step *step = &list->each[steps->done];
        steps->at_work = step;
        if ((act(steps, step) < 0 && !popup_moved(steps)) ||
            (step->verb != STEP_WAIT && await_consequences(steps) < 0))
            return -1;
    }
    steps->at_work = NULL;
    if (steps->window != steps->tab && is_open(steps, steps->window))
        tab_warn(steps->tab,
                 "the last step was in another tab, at %.200s, but the capture is of the first; a "
                 "goto step would lead there",
                 tab_navigation(steps->window)->shown.url ?: "about:blank");
    return 0;
}

bool steps_blame(struct steps *steps)
{
    struct tab *tab = steps->tab;
    const struct step *step = steps->at_work;

    if (!step)
        return false;
    if (error_code() == ERROR_TIMEOUT && steps->obstacle && !tab_navigation(tab)->fetching)
        error_set(ERROR_TIMEOUT, "%s, and the time ran out", steps->obstacle);
    error_prefix("step %td (%s %.200s)", step - steps->list->each + 1, step_verb_name(step->verb),
                 step->target ?: step->value);
    return true;
}
