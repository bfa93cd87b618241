/* Opening a tab and setting it up, and the events that it sends. */
#include "base/text.h"
#include "secret/cookies.h"
#include "secret/site.h"
#include "shot/page.h"

static void cancel_download(struct page *page, const char *id)
{
    cJSON *params = json_make("{'guid':%s}", id);

    if (page->context)
        json_set_string(params, "browserContextId", page->context);
    cdp_post(page->shot->cdp, NULL, "Browser.cancelDownload", params);
}

/* Pictures and scripts from other sites are everywhere, and seldom need a login. */
static void warn_of_held_state(struct page *page, const cJSON *request)
{
    AUTO_FREE char *type = xformat(" %s ", json_string(request, "type", ""));
    AUTO_FREE char *site = strstr(" Document XHR Fetch EventSource ", type)
                               ? site_of_url(json_string(request, "request.url", ""))
                               : NULL;

    if (site && strings_have(&page->state.held_sites, site))
        page_warn(page,
                  "the page turned to %.200s, whose entries in --cookies were held back; "
                  "--secret-origin gives them",
                  site);
}

static int on_event(void *context, const cJSON *event)
{
    struct page *page = context;
    const char *method = json_string(event, "method", "");
    const char *session = json_string(event, "sessionId", "");
    const cJSON *params = json_get(event, "params");

    if (!strcmp(method, "Target.detachedFromTarget") && json_is(params, "sessionId", page->session))
        return fail(ERROR_CRASHED, "the tab was closed");
    children_event(page, method, event);
    intercept_event(page, method, event);
    if (page->helper && !strcmp(session, page->helper))
        return 0;
    request_log_event(&page->log, session, method, params);
    if (page->state.held_sites.count && !strcmp(method, "Network.requestWillBeSent"))
        warn_of_held_state(page, params);
    const char *surplus = downloads_event(&page->downloads, method, params);
    if (surplus && page->downloads.folder)
        cancel_download(page, surplus);
    if (!strcmp(method, "Page.javascriptDialogOpening"))
        cdp_post(page->shot->cdp, session, "Page.handleJavaScriptDialog",
                 json_make("{'accept':%b}", json_is(params, "type", "beforeunload")));
    if (strcmp(session, page->session) != 0)
        return 0;
    if (!strcmp(method, "Inspector.targetCrashed"))
        return fail(ERROR_CRASHED, "the page's renderer crashed, or ran out of memory");
    navigation_event(&page->navigation, page->tab, method, params);
    return 0;
}

/* One string, which the caller frees, from a command that the browser answers on any session. */
static char *ask_browser(struct page *page, const char *method, cJSON *params, const char *key)
{
    AUTO_JSON cJSON *result =
        cdp_call(page->shot->cdp, page->session, method, params, page->deadline);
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
    if (page->shot->own_context && !(page->context = make_context(page)))
        return NULL;
    cJSON *params = json_make("{'url':'about:blank'}");
    if (page->context)
        json_set_string(params, "browserContextId", page->context);
    return ask_browser(page, "Target.createTarget", params, "targetId");
}

static void set_cookie(struct page *page, const struct secret *cookie)
{
    const struct secrets *secrets = &page->settings->secrets;
    AUTO_FREE char *home = starts_with(page->url, "http") ? page_home(page) : NULL;
    AUTO_STRINGS struct strings origins = secret_origins(secrets, cookie, home);

    STRINGS_EACH (origin, origins) {
        AUTO_FREE char *site = secrets->for_whole_site ? site_of_url(origin) : NULL;
        cJSON *params =
            json_make("{'name':%s,'value':%s,'url':%s,'path':'/','secure':%b}", cookie->name,
                      cookie->value, origin, starts_with(origin, "https:"));
        if (site && strchr(site, '.') && !starts_with(cookie->name, "__Host-"))
            json_set_string(params, "domain", site);
        page_set_up(page, "--cookie", "Network.setCookie", params);
    }
}

/* A download belongs to no tab. This holds for the whole browser, which must therefore be ours. */
static void ignore_certificates_of_downloads(struct page *page, bool ignore)
{
    if (page->settings->insecure && !page->context)
        cdp_post(page->shot->cdp, NULL, "Security.setIgnoreCertificateErrors",
                 json_make("{'ignore':%b}", ignore));
}

/* The browser does these without a renderer. */
static void set_up_network(struct page *page)
{
    const struct shot_settings *settings = page->settings;
    const cJSON *each;

    if (settings->insecure)
        page_set_up(page, "--insecure", "Security.setIgnoreCertificateErrors",
                    json_make("{'ignore':true}"));
    ignore_certificates_of_downloads(page, true);
    /* One by one: an export often holds a cookie that Chromium refuses, and it would sink all. */
    cJSON_ArrayForEach (each, json_get(page->state.given, "cookies")) {
        page_set_up(page, "--cookies", "Network.setCookie", cookie_for_browser(each));
        page->setup[page->setup_count - 1].cookie = json_string(each, "name", "");
    }
    for (size_t i = 0; i < settings->secrets.count; i++)
        if (settings->secrets.each[i].kind == SECRET_COOKIE)
            set_cookie(page, &settings->secrets.each[i]);
    intercept_begin(page);
    children_begin(page);
    keep_downloads_begin(page);
}

void tab_set_up_renderer(struct page *page, const cJSON *commands)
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

int tab_find(struct page *page)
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

static void take_standby(struct page *page)
{
    page->tab = page->shot->target;
    page->session = xstrdup(page->shot->standby->session);
}

int tab_open(struct page *page)
{
    struct shot *shot = page->shot;
    const struct standby_tab *standby = shot->target ? shot->standby : NULL;

    /* A live renderer can be told of other settings. They all add to the default, or replace it. */
    if (standby && standby->warm)
        take_standby(page);
    if (setup_needs_agent(page->settings) &&
        !(page->agent = ask_browser(page, "Browser.getVersion", NULL, "userAgent")))
        return -1;
    AUTO_JSON cJSON *commands = setup_commands(page->settings, page->agent, shot->own_context);
    setup_add_storage(commands, json_get(page->state.given, "origins"));
    for (const cJSON *each = shot->hooks ? shot->hooks->setup->child : NULL; each;
         each = each->next)
        cJSON_AddItemToArray(commands, json_copy(each));
    AUTO_FREE char *name = setup_name(commands);
    bool set_up = standby && !strcmp(standby->setup, name);
    if (set_up && !page->session)
        take_standby(page);
    if (!page->session && tab_find(page) < 0)
        return -1;
    if (!set_up)
        tab_set_up_renderer(page, commands);
    shot->cdp->on_event = on_event;
    shot->cdp->context = page;
    set_up_network(page);
    /* A navigation would overtake commands that the renderer has yet to see, and lose events. */
    return page_check_setup(page);
}

int tab_open_helper(struct page *page)
{
    struct cdp *cdp = page->shot->cdp;

    if (page->helper_tab)
        return page->helper ? 0 : -1;
    cJSON *params = json_make("{'url':'about:blank','background':true}");
    if (page->context)
        json_set_string(params, "browserContextId", page->context);
    children_end(page); /* it is no pop-up of the page's */
    AUTO_JSON cJSON *made = cdp_call(cdp, NULL, "Target.createTarget", params, page->deadline);
    page->helper_tab = xstrndup(json_string(made, "targetId", ""), CDP_ID_MAX);
    AUTO_JSON cJSON *attached =
        made ? cdp_call(cdp, NULL, "Target.attachToTarget",
                        json_make("{'targetId':%s,'flatten':true}", page->helper_tab),
                        page->deadline)
             : NULL;
    page->helper = attached ? xstrndup(json_string(attached, "sessionId", ""), CDP_ID_MAX) : NULL;
    return page->helper ? 0 : -1;
}

void tab_leave(struct page *page)
{
    if (page->helper_tab)
        cdp_post(page->shot->cdp, NULL, "Target.closeTarget",
                 json_make("{'targetId':%s}", page->helper_tab));
    page->shot->cdp->on_event = NULL;
    ignore_certificates_of_downloads(page, false);
    children_end(page); /* a tab that is opened later would wait for us */
    if (page->session)
        cdp_post(page->shot->cdp, NULL, "Target.detachFromTarget",
                 json_make("{'sessionId':%s}", page->session));
}
