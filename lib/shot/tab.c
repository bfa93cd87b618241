#include "base/text.h"
#include "shot/page.h"
#include "shot/settings.h"

#define PHONE_AGENT                                                                                \
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%ld.0.0.0 "  \
    "Mobile Safari/537.36"

/* Runs in every new document. What the page has stored since is left as it is. */
static const char seed_storage[] =
    "for (const {origin, localStorage: items} of %s)"
    "  if (origin === location.origin)"
    "    for (const {name, value} of items)"
    "      if (localStorage.getItem(name) === null) localStorage.setItem(name, value);";

static int on_event(void *context, const cJSON *event)
{
    struct page *page = context;
    const char *method = json_string(event, "method", "");
    const cJSON *params = json_get(event, "params");

    if (!strcmp(method, "Target.detachedFromTarget") && json_is(params, "sessionId", page->session))
        return fail("crashed", "the tab was closed");
    intercept_event(page, method, event);
    if (!json_is(event, "sessionId", page->session))
        return 0;
    if (!strcmp(method, "Inspector.targetCrashed"))
        return fail("crashed", "the page's renderer crashed, or ran out of memory");
    if (!strcmp(method, "Page.javascriptDialogOpening"))
        page_post(page, "Page.handleJavaScriptDialog",
                  json_make("{'accept':%b}", json_is(params, "type", "beforeunload")));
    navigation_event(&page->navigation, page->tab, method, params);
    journal_event(&page->journal, method, params);
    return 0;
}

/* One string, which the caller frees, from the result of a command to the browser. */
static char *ask_browser(struct page *page, const char *method, cJSON *params, const char *key)
{
    AUTO_JSON cJSON *result = cdp_call(page->shot->cdp, NULL, method, params, page->deadline);
    const char *text = json_string(result, key, NULL);

    if (result && !text)
        error_set("protocol", "the browser's answer to %s has no %s", method, key);
    return text ? xstrdup(text) : NULL;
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

/* The language header can be set only along with an agent, and a phone's has the real version. */
static int set_agent(struct page *page)
{
    const char *given = json_string(page->settings, "user_agent", NULL);
    const char *locale = json_string(page->settings, "locale", NULL);
    bool mobile = json_true(page->settings, "mobile");

    if (!given && !locale && !mobile)
        return 0;
    AUTO_FREE char *agent =
        given ? xstrdup(given) : ask_browser(page, "Browser.getVersion", NULL, "userAgent");
    if (!agent)
        return -1;
    const char *version = strstr(agent, "Chrome/");
    AUTO_FREE char *phone =
        mobile && !given && version ? xformat(PHONE_AGENT, strtol(version + 7, NULL, 10)) : NULL;
    cJSON *params = json_make("{'userAgent':%s}", phone ? phone : agent);
    if (locale) {
        json_set_string(params, "acceptLanguage", locale);
        page_set_up(page, "--locale", "Emulation.setLocaleOverride",
                    json_make("{'locale':%s}", locale));
    }
    page_set_up(page, "--user-agent", "Emulation.setUserAgentOverride", params);
    return 0;
}

static void emulate(struct page *page)
{
    const cJSON *settings = page->settings;
    struct screen screen = settings_screen(settings);

    page_set_up(page, "--viewport", "Emulation.setDeviceMetricsOverride",
                json_make("{'width':%d,'height':%d,'screenWidth':%d,'screenHeight':%d,"
                          "'deviceScaleFactor':%f,'mobile':%b}",
                          screen.width, screen.height, screen.width, screen.height, screen.scale,
                          json_true(settings, "mobile")));
    if (page->shot->own_context) /* a clone's browser is started without them */
        page_post(page, "Emulation.setScrollbarsHidden", json_make("{'hidden':true}"));
    if (json_true(settings, "mobile"))
        page_set_up(page, "--mobile", "Emulation.setTouchEmulationEnabled",
                    json_make("{'enabled':true}"));
    if (json_true(settings, "dark"))
        page_set_up(page, "--dark", "Emulation.setEmulatedMedia",
                    json_make("{'features':[{'name':'prefers-color-scheme','value':'dark'}]}"));
    if (json_get(settings, "timezone"))
        page_set_up(page, "--timezone", "Emulation.setTimezoneOverride",
                    json_make("{'timezoneId':%j}", json_get(settings, "timezone")));
    if (json_true(settings, "insecure"))
        page_set_up(page, "--insecure", "Security.setIgnoreCertificateErrors",
                    json_make("{'ignore':true}"));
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

static void give_state(struct page *page)
{
    const cJSON *settings = page->settings, *each;

    /* One by one: an export often holds a cookie that Chromium refuses, and it would sink all. */
    cJSON_ArrayForEach (each, json_get(settings, "jar"))
        page_post(page, "Network.setCookie", json_copy(each));
    cJSON_ArrayForEach (each, json_get(settings, "secret_origin"))
        set_cookies(page, each->valuestring);
    if (!json_get(settings, "secret_origin") && starts_with(page->url, "http"))
        set_cookies(page, page->url);
    if (json_get(settings, "storage")) {
        AUTO_FREE char *origins = json_print(json_get(settings, "storage"));
        AUTO_FREE char *source = xformat(seed_storage, origins);
        page_set_up(page, "--cookies", "Page.addScriptToEvaluateOnNewDocument",
                    json_make("{'source':%s,'worldName':'fcvm'}", source));
    }
    if (json_get(settings, "script_before"))
        page_set_up(page, "--script-before", "Page.addScriptToEvaluateOnNewDocument",
                    json_make("{'source':%j}", json_get(settings, "script_before")));
}

static void listen_to(struct page *page)
{
    int kept = page->formats & 1 << FORMAT_HAR ? 64 * MIB : 0; /* bytes of response bodies */

    page->shot->cdp->on_event = on_event;
    page->shot->cdp->context = page;
    page_post(page, "Page.enable", NULL);
    page_set_up(
        page, "network events", "Network.enable",
        json_make("{'maxTotalBufferSize':%d,'maxResourceBufferSize':%d,'maxPostDataSize':65536}",
                  kept, kept / 4));
    if (json_is(page->settings, "wait", "idle"))
        page_post(page, "Page.setLifecycleEventsEnabled", json_make("{'enabled':true}"));
}

static int attach(struct page *page, const char *tab)
{
    page->tab = tab;
    page->session = ask_browser(page, "Target.attachToTarget",
                                json_make("{'targetId':%s,'flatten':true}", tab), "sessionId");
    return page->session ? 0 : -1;
}

int tab_open(struct page *page)
{
    struct shot *shot = page->shot;

    /* A lease's descriptor may be used again, after the tab that it names was closed. */
    if (!shot->target || (attach(page, shot->target) < 0 && !strcmp(error_code(), "browser"))) {
        shot->opened = make_tab(page);
        if (shot->opened)
            attach(page, shot->opened);
    }
    if (!page->session)
        return -1;
    listen_to(page);
    emulate(page);
    give_state(page);
    intercept_begin(page);
    if (set_agent(page) < 0)
        return -1;

    /* A navigation would overtake commands that the renderer has yet to see, and lose events. */
    return page_check_setup(page);
}

void tab_leave(struct page *page)
{
    page->shot->cdp->on_event = NULL;
    if (page->session)
        cdp_post(page->shot->cdp, NULL, "Target.detachFromTarget",
                 json_make("{'sessionId':%s}", page->session));
}
