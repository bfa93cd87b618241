/*
 * What a prepared clone has the time to get done beforehand. An emulator translates each piece of
 * the guest's code the first time that it runs, and that is most of a fresh clone's first page.
 */
#include "base/wait.h"
#include "clone/machine.h"
#include "shot/setup.h"

static const char page[] =
    "data:text/html,<!doctype html><meta charset=utf-8><title>Rehearsal</title>"
    "<style>body{font:16px/1.4 sans-serif;margin:2em;background:%23eee}"
    "p{display:flex;padding:1em;border:1px solid;border-radius:4px}</style>"
    "<h1>Rehearsal</h1><p><b>Bold</b> <i>italic</i> <code>code</code> <a href=/>link</a>"
    "<ul><li>item</ul><table><td>cell</table><input>"
    "<script>document.querySelector('li').append([1,2].map(n=>n*2).join())</script>";

/* As a default shot does. Taking a real one would link the image libraries to fc-clone. */
static int draw(struct cdp *cdp, const char *session, double deadline)
{
    AUTO_JSON cJSON *commands = setup_default_commands();
    struct cdp_watch loaded = {"Page.loadEventFired"};
    const cJSON *each;

    cJSON_ArrayForEach (each, commands)
        if (cdp_do(cdp, session, json_string(each, "method", ""),
                   json_copy(json_get(each, "params")), deadline) < 0)
            return -1;
    cdp_watch(cdp, &loaded);
    cdp_post(cdp, session, "Page.navigate", json_make("{'url':%s}", page));
    if (cdp_await_event(cdp, &loaded, deadline) < 0)
        return -1;
    cdp_post(cdp, session, "Runtime.enable", NULL);
    cdp_post(cdp, session, "Runtime.evaluate", json_make("{'expression':'document.title'}"));
    return cdp_do(cdp, session, "Page.captureScreenshot", json_make("{'format':'jpeg'}"), deadline);
}

static cJSON *attach(struct cdp *cdp, const char *target, double deadline)
{
    return cdp_call(cdp, NULL, "Target.attachToTarget",
                    json_make("{'targetId':%s,'flatten':true}", target), deadline);
}

/* Returns when a new tab's renderer has started. */
static int settle(struct machine *machine, const char *target)
{
    double deadline = deadline_in(machine->patience);
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    AUTO_JSON cJSON *attached = attach(&cdp, target, deadline);
    if (!attached ||
        cdp_do(&cdp, json_string(attached, "sessionId", ""), "Page.enable", NULL, deadline) < 0)
        return -1;
    return cdp_do(&cdp, NULL, "Target.detachFromTarget", json_copy(attached), deadline);
}

/* Loads and draws a page of our own, in a tab that it then closes. */
static int rehearse(struct machine *machine)
{
    double deadline = deadline_in(machine->patience);
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    AUTO_JSON cJSON *tab =
        cdp_call(&cdp, NULL, "Target.createTarget", json_make("{'url':'about:blank'}"), deadline);
    const char *target = json_string(tab, "targetId", "");
    AUTO_JSON cJSON *attached = tab ? attach(&cdp, target, deadline) : NULL;
    if (!attached || draw(&cdp, json_string(attached, "sessionId", ""), deadline) < 0 ||
        cdp_do(&cdp, NULL, "Target.closeTarget", json_make("{'targetId':%s}", target), deadline) <
            0)
        return fail_context("cannot rehearse a page");
    return 0;
}

char *machine_prepare_tab(struct machine *machine)
{
    if (machine->vm.plan.emulated && rehearse(machine) < 0)
        return NULL;
    AUTO_FREE char *target = machine_open_tab(machine);
    return target && settle(machine, target) == 0 ? TAKE(target) : NULL;
}
