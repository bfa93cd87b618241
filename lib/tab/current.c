#include "tab/current.h"

#include "base/text.h"
#include "base/wait.h"
#include "tab/script.h"

enum { TABS_MAX = 100 };

static int rank(const struct tab *tab, const cJSON *target)
{
    return !json_is(target, "type", "page")        ? 0
           : json_is(target, "url", "about:blank") ? 1
           : json_is(target, "url", tab_url(tab))  ? 3
                                                   : 2;
}

/* 0 for one that does not answer. */
static double time_of_page(struct tab *tab, const cJSON *target, double until)
{
    AUTO_FREE char *session = tab_attach(tab, json_string(target, "targetId", ""));
    AUTO_JSON cJSON *reply =
        session ? cdp_call(tab_cdp(tab), session, "Runtime.evaluate",
                           json_make("{'expression':'performance.timeOrigin'}"), until)
                : NULL;

    if (session)
        cdp_post(tab_cdp(tab), NULL, "Target.detachFromTarget",
                 json_make("{'sessionId':%s}", session));
    return json_number(reply, "result.value", 0);
}

static const cJSON *choose(struct tab *tab, const cJSON *targets)
{
    const cJSON *each, *chosen = NULL;
    int best = 1, rivals = 0, asked = 0;
    double latest = -1;

    cJSON_ArrayForEach (each, targets)
        best = MAX(best, rank(tab, each));
    cJSON_ArrayForEach (each, targets)
        rivals += rank(tab, each) == best;
    cJSON_ArrayForEach (each, targets) {
        if (rank(tab, each) != best || ++asked > TABS_MAX)
            continue;
        double time = rivals > 1 ? time_of_page(tab, each, deadline_in(tab_spare_seconds(tab))) : 0;
        chosen = time > latest ? each : chosen;
        latest = MAX(time, latest);
    }
    return chosen;
}

/* The default context has an id too, but commands refuse it. */
static int find_context(struct tab *tab, const cJSON *target)
{
    AUTO_JSON cJSON *made =
        cdp_call(tab_cdp(tab), NULL, "Target.getBrowserContexts", NULL, tab_deadline(tab));
    const cJSON *each;

    cJSON_ArrayForEach (each, json_get(made, "browserContextIds"))
        if (cJSON_IsString(each) && json_is(target, "browserContextId", each->valuestring))
            tab_set_context(tab, each->valuestring);
    return made ? 0 : -1;
}

/* The events of its load have passed, so the page's own record of it stands in for them. */
static int learn_document(struct tab *tab, const cJSON *target)
{
    struct navigation *navigation = tab_navigation(tab);
    AUTO_JSON cJSON *status = script_await(
        tab, script_send(tab, "performance.getEntriesByType('navigation')[0]?.responseStatus"));

    if (!navigation->commits)
        navigation_assume(navigation, json_string(target, "url", ""),
                          cJSON_IsNumber(status) ? status->valueint : 0);
    return status || error_code() == ERROR_SCRIPT ? 0 : -1;
}

int current_bind(struct tab *tab)
{
    AUTO_JSON cJSON *open =
        cdp_call(tab_cdp(tab), NULL, "Target.getTargets", NULL, tab_deadline(tab));
    const cJSON *target = choose(tab, json_get(open, "targetInfos"));

    if (!target)
        return open ? fail(ERROR_INPUT, "the browser has no tab to capture") : -1;
    const char *id = json_string(target, "targetId", "");
    AUTO_FREE char *session = find_context(tab, target) < 0 ? NULL : tab_attach(tab, id);
    if (!session)
        return -1;
    tab_bind(tab, id, session);
    tab_navigation(tab)->blank = true; /* so that any document that comes now counts */
    tab_post(tab, "Page.enable", NULL);
    return learn_document(tab, target);
}

int current_check_device(struct tab *tab)
{
    AUTO_JSON cJSON *imitates =
        script_await(tab, script_send(tab, "devicePixelRatio != 1 || visualViewport.scale != 1"));

    if (cJSON_IsTrue(imitates))
        return fail(ERROR_USAGE, "the tab imitates a device, and a picture of more or less than "
                                 "its window would end that; capture the window");
    return imitates ? 0 : -1;
}
