#include "tab/helper.h"

#include "base/wait.h"
#include "tab/children.h"

static bool hear(void *context, const char *method, const cJSON *event)
{
    const struct helper *helper = context;

    if (!json_is(event, "sessionId", helper->session))
        return false;
    if (!strcmp(method, "Fetch.requestPaused"))
        cdp_post(tab_cdp(helper->owner), helper->session, "Fetch.fulfillRequest",
                 json_make("{'requestId':%j,'responseCode':200,'body':'','responseHeaders':"
                           "[{'name':'Content-Type','value':'text/html'}]}",
                           json_get(event, "params.requestId")));
    return true;
}

int helper_open(struct helper *helper, struct tab *owner)
{
    if (helper->owner)
        return helper->session ? 0 : -1;
    helper->owner = owner;
    children_ignore_new_tabs(owner);
    helper->target =
        tab_ask(owner, NULL, "Target.createTarget",
                tab_in_context(owner, json_make("{'url':'about:blank','background':true}")),
                "targetId", NO_DEADLINE);
    if (helper->target)
        helper->session = tab_attach(owner, helper->target);
    if (helper->session)
        tab_listen(owner, hear, helper);
    return helper->session ? 0 : -1;
}

void helper_close(struct helper *helper)
{
    if (helper->target) {
        tab_stop_listening(helper->owner, helper);
        cdp_post(tab_cdp(helper->owner), NULL, "Target.closeTarget",
                 json_make("{'targetId':%s}", helper->target));
    }
    free(helper->target);
    free(helper->session);
}

int helper_visit(struct helper *helper, const char *origin)
{
    struct cdp *cdp = tab_cdp(helper->owner);

    /* Another client may have paused the new tab, which would crash if it navigated now. */
    cJSON *timer =
        json_make("{'expression':'new Promise(done => setTimeout(done))','awaitPromise':true}");
    if (cdp_do(cdp, helper->session, "Runtime.evaluate", timer, tab_deadline(helper->owner)) < 0 &&
        error_code() != ERROR_BROWSER)
        return -1;
    cdp_post(cdp, helper->session, "Network.enable", NULL);
    cdp_post(cdp, helper->session, "Network.setBypassServiceWorker", json_make("{'bypass':true}"));
    cdp_post(cdp, helper->session, "Fetch.enable", NULL);
    return cdp_do(cdp, helper->session, "Page.navigate", json_make("{'url':%s}", origin),
                  tab_deadline(helper->owner));
}
