/*
 * A frame of another site, and a worker of any kind, is a target of its own, to which the tab's
 * settings do not apply. Where that matters, each is made to wait until it has been set up alike.
 */
#include "shot/page.h"
#include "shot/setup.h"

static cJSON *attach_params(void)
{
    return json_make("{'autoAttach':true,'waitForDebuggerOnStart':true,'flatten':true}");
}

/* A shared worker belongs to no tab, so the browser itself must be asked for it. */
void children_begin(struct page *page)
{
    if (!intercept_needs_children(page) && !setup_reaches_children(page->settings))
        return;
    cJSON *shared = attach_params();
    json_set(shared, "filter", json_make("[{'type':'shared_worker'}]"));
    cdp_post(page->shot->cdp, NULL, "Target.setAutoAttach", shared);
    page_set_up(page, "frames and workers", "Target.setAutoAttach", attach_params());
}

static void set_up(struct page *page, const char *child, bool shared, bool service)
{
    AUTO_JSON cJSON *commands =
        setup_child_commands(page->settings, page->agent, shared || service);
    struct cdp *cdp = page->shot->cdp;
    const cJSON *each;

    cJSON_ArrayForEach (each, commands)
        cdp_post(cdp, child, json_string(each, "method", ""), json_copy(json_get(each, "params")));
    intercept_in_child(page, child, service);
    cdp_post(cdp, child, "Target.setAutoAttach", attach_params());
}

void children_event(struct page *page, const char *method, const cJSON *event)
{
    const char *child = json_string(event, "params.sessionId", NULL);
    const cJSON *target = json_get(event, "params.targetInfo");
    bool shared = json_is(target, "type", "shared_worker");

    if (!child || strcmp(method, "Target.attachedToTarget") != 0 ||
        !(shared || json_get(event, "sessionId")))
        return;
    if (!shared || !page->context || json_is(target, "browserContextId", page->context))
        set_up(page, child, shared, json_is(target, "type", "service_worker"));
    cdp_post(page->shot->cdp, child, "Runtime.runIfWaitingForDebugger", NULL);
}
