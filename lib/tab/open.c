#include "tab/open.h"

#include "base/wait.h"
#include "tab/setup.h"

/* The browser answers these on any session. */
static char *ask(struct tab *tab, const char *method, cJSON *params, const char *key)
{
    return tab_ask(tab, tab_session(tab), method, params, key, NO_DEADLINE);
}

static int make_context(struct tab *tab)
{
    cJSON *params = json_make("{'disposeOnDetach':true}");

    /* WebSockets are never paused, so a local page gets a proxy that leads nowhere. */
    if (tab_local(tab)->base) {
        json_set_string(params, "proxyServer", LOCAL_HOST ":9");
        json_set_string(params, "proxyBypassList", "<-loopback>");
    }
    AUTO_FREE char *context = ask(tab, "Target.createBrowserContext", params, "browserContextId");
    if (!context)
        return -1;
    tab_set_context(tab, context);
    cdp_post(tab_cdp(tab), NULL, "Browser.setDownloadBehavior",
             tab_in_context(tab, json_make("{'behavior':'deny'}")));
    return 0;
}

static int attach(struct tab *tab, const char *target)
{
    AUTO_FREE char *session = tab_attach(tab, target);

    if (session)
        tab_bind(tab, target, session);
    return session ? 0 : -1;
}

static int find(struct tab *tab, const struct tab_source *source, char **opened)
{
    if (source->target && attach(tab, source->target) == 0)
        return 0;
    /* A lease's descriptor may be used again, after the tab that it names was closed. */
    if ((source->target && error_code() != ERROR_BROWSER) ||
        (source->own_context && make_context(tab) < 0))
        return -1;
    cJSON *params = tab_in_context(tab, json_make("{'url':'about:blank'}"));
    if (source->on_demand)
        json_set(params, "enableBeginFrameControl", cJSON_CreateTrue());
    *opened = ask(tab, "Target.createTarget", params, "targetId");
    if (!*opened || attach(tab, *opened) < 0)
        return -1;
    if (source->on_demand)
        tab_set_on_demand(tab);
    return 0;
}

static int choose_agent(struct tab *tab)
{
    AUTO_FREE char *real = ask(tab, "Browser.getVersion", NULL, "userAgent");
    AUTO_FREE char *agent = real ? setup_agent(tab_settings(tab), real) : NULL;

    if (agent)
        tab_set_agent(tab, agent);
    return agent ? 0 : -1;
}

cJSON *tab_open(struct tab *tab, const struct tab_source *source, const cJSON *state, char **opened)
{
    const struct standby_tab *standby = source->target ? source->standby : NULL;

    /* A warm tab suits any settings, since they only add to its defaults or replace them. */
    if (standby && standby_tab_has_twin(standby) && !tab_settings(tab)->always_draws) {
        tab_bind(tab, standby->on_demand.target, standby->on_demand.session);
        tab_set_on_demand(tab);
    } else if (standby && standby->warm) {
        tab_bind(tab, source->target, standby->session);
    }
    if (setup_needs_agent(tab_settings(tab)) && choose_agent(tab) < 0)
        return NULL;
    AUTO_JSON cJSON *commands =
        setup_renderer(tab_settings(tab), json_get(state, "origins"), source->own_context);
    AUTO_FREE char *name = setup_name(commands);
    if (standby && !strcmp(standby->setup, name)) {
        cJSON_Delete(commands);
        commands = cJSON_CreateArray();
        if (!standby->warm)
            tab_bind(tab, source->target, standby->session);
    }
    if (!tab_session(tab) && find(tab, source, opened) < 0)
        return NULL;
    setup_add_network(commands, tab, json_get(state, "cookies"));
    return TAKE(commands);
}
