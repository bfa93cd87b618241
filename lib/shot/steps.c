/*
 * Running --steps. js/steps.js finds each element, and the browser's own input acts on it, so the
 * page's events are trusted ones.
 *
 * A step may lead to another document, which ends the wait in progress. page->steps_done outlasts
 * that, so the next attempt goes on from there. A step counts as done once its input has been sent.
 */
#include "base/text.h"
#include "base/wait.h"
#include "shot/keys.h"
#include "shot/page.h"

enum { TYPED_MAX = 500 };

static int await_input(struct page *page, int id)
{
    AUTO_JSON cJSON *reply = page_await(page, id);
    return reply ? 0 : -1;
}

/* Frees `key`. */
static int press(struct page *page, cJSON *key, bool awaited)
{
    json_set_string(key, "type", "keyDown");
    page_post(page, "Input.dispatchKeyEvent", json_copy(key));
    json_set_string(key, "type", "keyUp");
    json_remove(key, "text");
    if (awaited)
        return await_input(page, page_send(page, "Input.dispatchKeyEvent", key));
    page_post(page, "Input.dispatchKeyEvent", key);
    return 0;
}

/* A key for a tab or a line end would leave the field, or send its form. */
static int type(struct page *page, const char *text)
{
    size_t length = strlen(text);

    if (!length)
        return press(page, key_named("Delete"), true);
    if (length > TYPED_MAX || strpbrk(text, "\t\r\n"))
        return await_input(page,
                           page_send(page, "Input.insertText", json_make("{'text':%s}", text)));
    for (size_t size; *text; text += size) {
        size = MAX(utf8_decode(text, strlen(text), NULL), 1);
        if (press(page, key_typing(text, size), !text[size]) < 0)
            return -1;
    }
    return 0;
}

static int point(struct page *page, const cJSON *found, bool click)
{
    static const char *const types[] = {"mouseMoved", "mousePressed", "mouseReleased"};

    for (int i = 0;; i++) {
        cJSON *event =
            json_make("{'type':%s,'x':%f,'y':%f,'button':%s,'buttons':%d,'clickCount':%d}",
                      types[i], json_number(found, "x", 0), json_number(found, "y", 0),
                      i ? "left" : "none", i == 1, i > 0);
        if (i == (click ? 2 : 0))
            return await_input(page, page_send(page, "Input.dispatchMouseEvent", event));
        page_post(page, "Input.dispatchMouseEvent", event);
    }
}

static int check_origin(const struct page *page, const struct secret *secret, const char *theirs)
{
    if (page_may_give(page, secret, theirs))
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
static int insert_secret(struct page *page, const struct frame *frame, const char *origin,
                         const char *secret)
{
    struct cdp *cdp = page->shot->cdp;
    AUTO_JSON cJSON *text = cJSON_CreateString(origin);
    AUTO_FREE char *quoted = json_print(text);
    /* A context's number may by now stand for another site's, where nobody can forge `location`. */
    AUTO_FREE char *guarded = xformat("location.origin === %s && fcvm.target", quoted);
    AUTO_JSON cJSON *element = page_await(
        page, cdp_send(cdp, frame->session, "Runtime.evaluate",
                       json_make("{'expression':%s,'contextId':%d}", guarded, frame->world)));

    if (!element)
        return -1;
    cJSON *call = json_make("{'functionDeclaration':%s,'objectId':%j,'returnByValue':true,"
                            "'arguments':[{'value':%s}]}",
                            "function(text) { return fcvm.steps.insert.call(this, text) }",
                            json_get(element, "result.objectId"), secret);
    AUTO_JSON cJSON *inserted =
        script_await(page, cdp_send(cdp, frame->session, "Runtime.callFunctionOn", call));
    if (inserted && !cJSON_IsTrue(inserted))
        return fail(ERROR_SELECTOR, "its field would not take the focus, or the text");
    return inserted ? press(page, key_named("End"), true) : -1;
}

static cJSON *describe(const struct step *step)
{
    return json_make("{'verb':%s,'selector':%s,'value':%s}", step_verb_name(step->verb),
                     step->target, step->value ?: "");
}

static int pause_for(struct page *page, int frames)
{
    AUTO_JSON cJSON *drawn = script_call(page, "steps.pause", cJSON_CreateNumber(frames));
    return drawn ? 0 : -1;
}

/* No event says that an element can be acted on, so each frame drawn is asked. One that is to be
 * pointed at must be in the same place twice. */
static cJSON *await_element(struct page *page, const struct step *step)
{
    AUTO_JSON cJSON *before = NULL;
    bool missed = false;

    do {
        AUTO_JSON cJSON *found = frames_visit(page, "steps.locate", describe(step), &missed);
        if (!found)
            break;
        const char *why =
            cJSON_IsObject(found) ? json_string(found, "why", NULL) : "nothing matches";
        if (!why && (!json_get(found, "x") || cJSON_Compare(found, before, true)))
            return TAKE(found);
        free(page->obstacle);
        page->obstacle = xstrndup(why ?: "it keeps moving", 200);
        cJSON_Delete(before);
        before = TAKE(found);
    } while (pause_for(page, 1) == 0);
    return NULL;
}

static int use_keys(struct page *page, const struct step *step, const cJSON *found)
{
    struct frame *frame = frames_find(page, json_string(found, "frame", ""));
    const char *origin = json_string(found, "origin", "");
    const struct secret *secret =
        step->secret ? secrets_find(&page->settings->secrets, SECRET_TYPED, step->secret) : NULL;

    if (!frame)
        return fail(ERROR_PROTOCOL, "the browser named a frame that it does not have");
    if (secret && check_origin(page, secret, origin) < 0)
        return -1;
    if (secret)
        strings_add(&page->shot->needles.fields,
                    xstrndup(json_string(found, "name", ""), TYPED_MAX));
    AUTO_JSON cJSON *takes_keys = script_call_in(page, frame, "steps.focus", describe(step));
    if (!takes_keys)
        return -1;
    page->steps_done++;
    if (secret)
        return insert_secret(page, frame, origin, secret->value);
    if (step->verb == STEP_FILL)
        return cJSON_IsTrue(takes_keys) ? type(page, step->value) : 0;
    return press(page, key_named(step->verb == STEP_SELECT ? "ArrowDown" : step->value), true);
}

/* A page that fails to load is shown as an error page, which the next attempt reports. */
static int go_to(struct page *page, const struct step *step)
{
    AUTO_JSON cJSON *resolved =
        script_call(page, "steps.resolve", cJSON_CreateString(step->target));
    const char *url = cJSON_GetStringValue(resolved);

    if (!resolved)
        return -1;
    if (!url || (!starts_with(url, "http://") && !starts_with(url, "https://")))
        return fail(ERROR_INPUT, "not an http(s) URL");
    page->steps_done++;
    return await_input(page, page_send(page, "Page.navigate", json_make("{'url':%s}", url)));
}

static int act(struct page *page, const struct step *step)
{
    if (step->verb == STEP_GOTO)
        return go_to(page, step);
    AUTO_JSON cJSON *found = step->target ? await_element(page, step) : cJSON_CreateObject();
    if (!found)
        return -1;
    free(TAKE(page->obstacle));
    if (step->target &&
        (step->verb == STEP_FILL || step->verb == STEP_SELECT || step->verb == STEP_PRESS))
        return use_keys(page, step, found);
    page->steps_done++;
    if (step->verb == STEP_PRESS)
        return press(page, key_named(step->value), true);
    return step->verb == STEP_WAIT ? 0 : point(page, found, step->verb == STEP_CLICK);
}

/* The next step belongs to the page that this one leads to, if it leads anywhere. */
static int await_consequences(struct page *page)
{
    if (pause_for(page, 2) < 0)
        return -1;
    while (navigation_pending(&page->navigation) || page->pinned != page->navigation.commits)
        if (page_step(page, NO_DEADLINE) < 0)
            return -1;
    return 0;
}

int steps_run(struct page *page)
{
    const struct step_list *list = &page->settings->steps;

    while (page->steps_done < list->count) {
        const struct step *step = &list->each[page->steps_done];
        page->shot->step = "steps";
        page->step_at_work = step;
        if (act(page, step) < 0 || (step->verb != STEP_WAIT && await_consequences(page) < 0))
            return -1;
    }
    page->step_at_work = NULL;
    return 0;
}

void steps_blame(struct page *page)
{
    const struct step *step = page->step_at_work;

    if (!step)
        return;
    if (error_code() == ERROR_TIMEOUT && page->obstacle && !page->navigation.fetching)
        error_set(ERROR_TIMEOUT, "%s, and the time ran out", page->obstacle);
    error_prefix("step %td (%s %.200s)", step - page->settings->steps.each + 1,
                 step_verb_name(step->verb), step->target ?: step->value);
    page->shot->step = "steps";
}
