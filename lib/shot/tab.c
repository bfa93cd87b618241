/* Opening a tab and setting it up, and the events that it sends. */
#include "base/text.h"
#include "shot/page.h"
#include "shot/setup.h"

static int on_event(void *context, const cJSON *event)
{
    struct page *page = context;
    const char *method = json_string(event, "method", "");
    const cJSON *params = json_get(event, "params");

    if (!strcmp(method, "Target.detachedFromTarget") && json_is(params, "sessionId", page->session))
        return fail(ERROR_CRASHED, "the tab was closed");
    intercept_event(page, method, event);
    if (!json_is(event, "sessionId", page->session))
        return 0;
    if (!strcmp(method, "Inspector.targetCrashed"))
        return fail(ERROR_CRASHED, "the page's renderer crashed, or ran out of memory");
    if (!strcmp(method, "Page.javascriptDialogOpening"))
        page_post(page, "Page.handleJavaScriptDialog",
                  json_make("{'accept':%b}", json_is(params, "type", "beforeunload")));
    navigation_event(&page->navigation, page->tab, method, params);
    request_log_event(&page->log, method, params);
    return 0;
}

/* One string, which the caller frees, from the result of a command to the browser. */
static char *ask_browser(struct page *page, const char *method, cJSON *params, const char *key)
{
    AUTO_JSON cJSON *result = cdp_call(page->shot->cdp, NULL, method, params, page->deadline);
    const char *text = json_string(result, key, NULL);

    if (result && !text)
        error_set(ERROR_PROTOCOL, "the browser's answer to %s has no %s", method, key);
    return text ? xstrndup(text, REQUEST_LOG_TEXT_MAX) : NULL;
}

static char *make_context(struct page *page)
{
    cJSON *params = json_make("{'disposeOnDetach':true}");

    /* WebSockets are never paused, so a local page gets a proxy that leads nowhere. */
    if (page->local.base) {
        json_set_string(params, "proxyServer", LOCAL_HOST ":9");
        json_set_string(params, "proxyBypassList", "<-loopback>");
    }
    char *context = ask_browser(page, "Target.createBrowserContext", params, "browserContextId");
    if (context)
        cdp_post(page->shot->cdp, NULL, "Browser.setDownloadBehavior",
                 json_make("{'behavior':'deny','browserContextId':%s}", context));
    return context;
}

static char *make_tab(struct page *page)
{
    AUTO_FREE char *context = page->shot->own_context ? make_context(page) : NULL;

    if (page->shot->own_context && !context)
        return NULL;
    cJSON *params = json_make("{'url':'about:blank'}");
    if (context)
        json_set_string(params, "browserContextId", context);
    return ask_browser(page, "Target.createTarget", params, "targetId");
}

static void set_cookies(struct page *page, const char *url)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, json_get(page->settings, "cookie")) {
        const char *equals = strchr(each->valuestring, '=');
        AUTO_FREE char *name = xstrndup(each->valuestring, (size_t)(equals - each->valuestring));
        page_set_up(page, "--cookie", "Network.setCookie",
                    json_make("{'name':%s,'value':%s,'url':%s,'path':'/','secure':%b}", name,
                              equals + 1, url, starts_with(url, "https:")));
    }
}

/* The browser does these without a renderer. */
static void set_up_network(struct page *page)
{
    const cJSON *settings = page->settings, *each;

    if (json_true(settings, "insecure"))
        page_set_up(page, "--insecure", "Security.setIgnoreCertificateErrors",
                    json_make("{'ignore':true}"));
    /* One by one: an export often holds a cookie that Chromium refuses, and it would sink all. */
    cJSON_ArrayForEach (each, json_get(settings, "jar"))
        page_post(page, "Network.setCookie", json_copy(each));
    cJSON_ArrayForEach (each, json_get(settings, "secret_origin"))
        set_cookies(page, each->valuestring);
    if (!json_get(settings, "secret_origin") && starts_with(page->url, "http"))
        set_cookies(page, page->url);
    intercept_begin(page);
}

static void set_up_renderer(struct page *page, const cJSON *commands)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, commands) {
        const char *purpose = json_string(each, "purpose", NULL);
        const char *method = json_string(each, "method", "");
        if (purpose)
            page_set_up(page, purpose, method, json_copy(json_get(each, "params")));
        else
            page_post(page, method, json_copy(json_get(each, "params")));
    }
}

static int attach(struct page *page, const char *tab)
{
    page->tab = tab;
    page->session = ask_browser(page, "Target.attachToTarget",
                                json_make("{'targetId':%s,'flatten':true}", tab), "sessionId");
    return page->session ? 0 : -1;
}

static int find_tab(struct page *page)
{
    struct shot *shot = page->shot;

    /* A lease's descriptor may be used again, after the tab that it names was closed. */
    if (!shot->target || (attach(page, shot->target) < 0 && error_code() == ERROR_BROWSER)) {
        shot->opened = make_tab(page);
        if (shot->opened)
            attach(page, shot->opened);
    }
    return page->session ? 0 : -1;
}

static bool take_standby(struct page *page, const cJSON *commands)
{
    const struct shot *shot = page->shot;
    AUTO_FREE char *name = setup_name(commands);

    if (!shot->target || !json_is(shot->standby, "setup", name))
        return false;
    page->tab = shot->target;
    page->session = xstrdup(json_string(shot->standby, "session", ""));
    return true;
}

int tab_open(struct page *page)
{
    struct shot *shot = page->shot;
    AUTO_FREE char *agent = NULL;

    if (setup_needs_agent(page->settings) &&
        !(agent = ask_browser(page, "Browser.getVersion", NULL, "userAgent")))
        return -1;
    AUTO_JSON cJSON *commands = setup_commands(page->settings, agent, shot->own_context);
    if (!take_standby(page, commands)) {
        if (find_tab(page) < 0)
            return -1;
        set_up_renderer(page, commands);
    }
    shot->cdp->on_event = on_event;
    shot->cdp->context = page;
    set_up_network(page);
    /* A navigation would overtake commands that the renderer has yet to see, and lose events. */
    return page_check_setup(page);
}

static int notice_crash(void *crashed, const cJSON *event)
{
    *(bool *)crashed |= json_is(event, "method", "Inspector.targetCrashed");
    return 0;
}

static int kill_renderer(struct page *page)
{
    struct cdp *cdp = page->shot->cdp;
    bool crashed = false;

    cdp->on_event = notice_crash;
    cdp->context = &crashed;
    page_post(page, "Page.crash", NULL);
    while (!crashed && cdp_step(cdp, page->deadline) == 0)
        continue;
    cdp->on_event = NULL;
    cdp->context = NULL;
    return crashed ? 0 : -1;
}

cJSON *shot_make_standby(struct cdp *cdp, double deadline)
{
    AUTO_SHOT struct shot shot = {cdp};
    AUTO_JSON cJSON *sent = cJSON_CreateObject();
    AUTO_JSON cJSON *commands = setup_commands(NULL, NULL, false);
    AUTO_FREE char *name = setup_name(commands);
    struct page page = {.shot = &shot, .deadline = deadline, .setup = sent};

    if (find_tab(&page) < 0)
        return NULL;
    AUTO_FREE char *session = page.session;
    set_up_renderer(&page, commands);
    if (page_check_setup(&page) < 0 || kill_renderer(&page) < 0)
        return NULL;
    return json_make("{'target':%s,'session':%s,'setup':%s}", page.tab, session, name);
}

void tab_leave(struct page *page)
{
    page->shot->cdp->on_event = NULL;
    if (page->session)
        cdp_post(page->shot->cdp, NULL, "Target.detachFromTarget",
                 json_make("{'sessionId':%s}", page->session));
}
