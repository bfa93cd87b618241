#include "tab/children.h"

enum { WORKERS_MAX = 1000 };

struct children {
    struct tab *tab;
    struct interception *interception;
    struct strings workers; /* the ids of the service workers that are heard */
};

static cJSON *attach_params(void)
{
    return json_make("{'autoAttach':true,'waitForDebuggerOnStart':true,'flatten':true}");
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

static void set_up(struct children *self, const char *child, enum child_kind kind)
{
    AUTO_JSON cJSON *commands = setup_child(tab_settings(self->tab), kind);
    const cJSON *each;

    cJSON_ArrayForEach (each, commands)
        cdp_post(tab_cdp(self->tab), child, json_string(each, "method", ""),
                 json_copy(json_get(each, "params")));
    intercept_in_child(self->interception, child, kind);
}

/* A service worker is attached once for each frame that it serves, but must be logged only once. */
static bool is_known_worker(struct children *self, const cJSON *target)
{
    AUTO_FREE char *id = xstrndup(json_string(target, "targetId", ""), CDP_ID_MAX);

    if (kind_of(target) != CHILD_SERVICE_WORKER)
        return false;
    if (strings_have(&self->workers, id))
        return true;
    if (self->workers.count < WORKERS_MAX)
        strings_add(&self->workers, TAKE(id));
    return false;
}

static bool is_ours(struct children *self, const cJSON *event)
{
    const cJSON *target = json_get(event, "params.targetInfo");

    if (json_get(event, "sessionId"))
        return !is_known_worker(self, target);
    return json_true(event, "params.waitingForDebugger") &&
           (!tab_context(self->tab) || json_is(target, "browserContextId", tab_context(self->tab)));
}

static bool hear(void *context, const char *method, const cJSON *event)
{
    struct children *self = context;
    const char *child = json_string(event, "params.sessionId", NULL);
    const char *parent = json_string(event, "sessionId", NULL);
    const cJSON *target = json_get(event, "params.targetInfo");
    bool is_tab = json_is(target, "type", "tab");
    struct cdp *cdp = tab_cdp(self->tab);

    if (!child || strcmp(method, "Target.attachedToTarget") != 0 ||
        !(parent || is_tab || kind_of(target) == CHILD_SHARED_WORKER))
        return false; /* we attached to it ourselves */
    bool ours = is_ours(self, event);
    if (ours && kind_of(target) == CHILD_SERVICE_WORKER)
        request_log_service_worker(tab_log(self->tab), target);
    if (ours && !is_tab)
        set_up(self, child, kind_of(target));
    if (ours)
        cdp_post(cdp, child, "Target.setAutoAttach", attach_params());
    /* A pop-up waits without saying so. A new tab's first request waits until its page is set up.
     */
    if (ours ? !is_tab : json_true(event, "params.waitingForDebugger"))
        cdp_post(cdp, child, "Runtime.runIfWaitingForDebugger", NULL);
    if (ours && parent && kind_of(target) == CHILD_POPUP)
        cdp_post(cdp, parent, "Runtime.runIfWaitingForDebugger", NULL);
    if (!ours)
        cdp_post(cdp, parent, "Target.detachFromTarget", json_make("{'sessionId':%s}", child));
    return false;
}

struct children *children_begin(struct tab *tab, struct interception *interception)
{
    struct children *self = xalloc(sizeof *self);

    *self = (struct children){tab, interception};
    tab_listen(tab, hear, self);
    tab_post(tab, "Target.setAutoAttach", attach_params());
    return self;
}

/*
 * Pop-ups and shared workers belong to no tab, so the browser itself must be asked for them. Asking
 * for pages would attach to each that is open, our own too; a "tab" costs its renderer nothing.
 */
void children_follow_new_tabs(struct tab *tab)
{
    cJSON *params = attach_params();

    json_set(params, "filter", json_make("[{'type':'tab'},{'type':'shared_worker'}]"));
    cdp_post(tab_cdp(tab), NULL, "Target.setAutoAttach", params);
}

void children_ignore_new_tabs(struct tab *tab)
{
    cdp_post(tab_cdp(tab), NULL, "Target.setAutoAttach",
             json_make("{'autoAttach':false,'waitForDebuggerOnStart':false,'flatten':true}"));
}

void children_end(struct children *self)
{
    if (!self)
        return;
    children_ignore_new_tabs(self->tab);
    tab_stop_listening(self->tab, self);
    strings_free(&self->workers);
    free(self);
}
