/*
 * A frame of another site, a worker of any kind and a pop-up are each a target of their own. Each
 * is made to wait until it has been set up like the tab, and reports its requests and errors to us.
 */
#include "shot/page.h"
#include "shot/setup.h"

enum { WORKERS_MAX = 1000 };

static cJSON *attach_params(void)
{
    return json_make("{'autoAttach':true,'waitForDebuggerOnStart':true,'flatten':true}");
}

/*
 * Pop-ups and shared workers belong to no tab, so the browser itself must be asked for them. Asking
 * for pages would attach to each that is open, our own too; a "tab" costs its renderer nothing.
 */
void children_begin(struct page *page)
{
    cJSON *others = attach_params();

    page_post(page, "Target.setAutoAttach", attach_params());
    json_set(others, "filter", json_make("[{'type':'tab'},{'type':'shared_worker'}]"));
    cdp_post(page->shot->cdp, NULL, "Target.setAutoAttach", others);
}

void children_end(struct page *page)
{
    cdp_post(page->shot->cdp, NULL, "Target.setAutoAttach",
             json_make("{'autoAttach':false,'waitForDebuggerOnStart':false,'flatten':true}"));
}

static enum child_kind kind_of(const cJSON *target)
{
    static const char *const types[] = {[CHILD_FRAME] = "iframe",
                                        [CHILD_POPUP] = "page",
                                        [CHILD_SHARED_WORKER] = "shared_worker",
                                        [CHILD_SERVICE_WORKER] = "service_worker"};

    for (size_t kind = 0; kind < COUNT(types); kind++)
        if (json_is(target, "type", types[kind]))
            return kind;
    return CHILD_WORKER;
}

static void set_up(struct page *page, const char *child, enum child_kind kind)
{
    AUTO_JSON cJSON *commands = setup_child_commands(page->settings, page->agent, kind);
    const cJSON *more = page->shot->hooks ? page->shot->hooks->setup : NULL, *each;

    cJSON_ArrayForEach (each, more)
        if (json_true(each, "in_frames"))
            cJSON_AddItemToArray(commands, json_copy(each));
    cJSON_ArrayForEach (each, commands)
        cdp_post(page->shot->cdp, child, json_string(each, "method", ""),
                 json_copy(json_get(each, "params")));
    intercept_in_child(page, child, kind);
}

/* Each frame that a service worker serves brings it to us, and it must be heard only once. */
static bool is_known_worker(struct page *page, const cJSON *target)
{
    AUTO_FREE char *id = xstrndup(json_string(target, "targetId", ""), CDP_ID_MAX);

    if (kind_of(target) != CHILD_SERVICE_WORKER)
        return false;
    if (strings_have(&page->workers, id))
        return true;
    if (page->workers.count < WORKERS_MAX)
        strings_add(&page->workers, TAKE(id));
    return false;
}

static bool is_ours(struct page *page, const cJSON *event)
{
    const cJSON *target = json_get(event, "params.targetInfo");

    if (json_get(event, "sessionId"))
        return !is_known_worker(page, target);
    return json_true(event, "params.waitingForDebugger") &&
           (!page->context || json_is(target, "browserContextId", page->context));
}

void children_event(struct page *page, const char *method, const cJSON *event)
{
    const char *child = json_string(event, "params.sessionId", NULL);
    const char *parent = json_string(event, "sessionId", NULL);
    const cJSON *target = json_get(event, "params.targetInfo");
    bool tab = json_is(target, "type", "tab");
    struct cdp *cdp = page->shot->cdp;

    if (!child || strcmp(method, "Target.attachedToTarget") != 0 ||
        !(parent || tab || kind_of(target) == CHILD_SHARED_WORKER))
        return; /* we attached to it ourselves */
    bool ours = is_ours(page, event);
    if (ours && kind_of(target) == CHILD_SERVICE_WORKER)
        request_log_service_worker(&page->log, target);
    if (ours && !tab)
        set_up(page, child, kind_of(target));
    if (ours)
        cdp_post(cdp, child, "Target.setAutoAttach", attach_params());
    if (ours ||
        json_true(event, "params.waitingForDebugger")) /* a pop-up waits without saying so */
        cdp_post(cdp, child, "Runtime.runIfWaitingForDebugger", NULL);
    if (!ours)
        cdp_post(cdp, parent, "Target.detachFromTarget", json_make("{'sessionId':%s}", child));
}
