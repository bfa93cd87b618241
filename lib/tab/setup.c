#include "tab/setup.h"

#include "base/digest.h"
#include "base/embed.h"
#include "base/text.h"
#include "secret/cookies.h"
#include "secret/site.h"

EMBED(guard_js, "lib/shot/js/guard.js");

#define SAVED_COOKIES "--cookies"
#define PHONE_AGENT                                                                                \
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%ld.0.0.0 "  \
    "Mobile Safari/537.36"

/* Runs in every new document. What the page has stored since is left as it is. */
static const char seed_storage[] =
    "for (const {origin, localStorage: items} of %s)"
    "  if (origin === location.origin)"
    "    for (const {name, value} of items)"
    "      if (localStorage.getItem(name) === null) localStorage.setItem(name, value);";

static const char define_navigator[] =
    "for (const [name, value] of Object.entries(%s))"
    "  if (value) Object.defineProperty(WorkerNavigator.prototype, name, {get: () => value});";

void setup_add(cJSON *commands, const char *purpose, const char *method, cJSON *params)
{
    cJSON *command = json_make("{'purpose':%s,'method':%s}", purpose, method);

    json_set(command, "params", params);
    cJSON_AddItemToArray(commands, command);
}

static void add_network_events(cJSON *commands, const struct tab_settings *settings)
{
    int kept = settings->keeps_exchanges ? 64 * MIB : 0; /* bytes of response bodies */

    setup_add(
        commands, SETUP_OURS, "Network.enable",
        json_make("{'maxTotalBufferSize':%d,'maxResourceBufferSize':%d,'maxPostDataSize':65536}",
                  kept, kept / 4));
}

static void add_events(cJSON *commands, const struct tab_settings *settings)
{
    setup_add(commands, NULL, "Page.enable", cJSON_CreateObject());
    add_network_events(commands, settings);
    if (settings->reports_idle)
        setup_add(commands, NULL, "Page.setLifecycleEventsEnabled", json_make("{'enabled':true}"));
    if (settings->reports_console) /* a renderer that has crashed cannot be asked later */
        setup_add(commands, NULL, "Runtime.enable", cJSON_CreateObject());
}

static void add_device(cJSON *commands, const struct tab_settings *settings)
{
    struct screen screen = settings->screen;
    cJSON *metrics =
        json_make("{'width':%d,'height':%d,'screenWidth':%d,'screenHeight':%d,"
                  "'deviceScaleFactor':%f,'mobile':%b}",
                  screen.width, screen.height, screen.width, screen.height,
                  screen.scale / settings->zoom, settings->phone || settings->mobile_layout);

    if (settings->turned || settings->mobile_layout)
        json_set(metrics, "screenOrientation",
                 json_make("{'type':%s,'angle':%d}",
                           settings->turned ? "landscapePrimary" : "portraitPrimary",
                           settings->turned ? 90 : 0));
    setup_add(commands, settings->names->viewport, "Emulation.setDeviceMetricsOverride", metrics);
    /* A tab has no focus if another was opened after it, or if it is a standby tab. */
    setup_add(commands, SETUP_OURS, "Emulation.setFocusEmulationEnabled",
              json_make("{'enabled':true}"));
    if (settings->phone || settings->touch)
        setup_add(commands, SETUP_OURS, "Emulation.setTouchEmulationEnabled",
                  json_make("{'enabled':true}"));
    if (settings->clear_background)
        setup_add(commands, SETUP_OURS, "Emulation.setDefaultBackgroundColorOverride",
                  json_make("{'color':{'r':0,'g':0,'b':0,'a':0}}"));
}

static void add_surroundings(cJSON *commands, const struct tab_settings *settings)
{
    static const char *const names[] = {
        [MEDIA_SCREEN] = "screen", [MEDIA_PRINT] = "print", [MEDIA_BY_FORMAT] = ""};

    if (settings->dark || settings->media != MEDIA_BY_FORMAT)
        setup_add(commands, SETUP_OURS, "Emulation.setEmulatedMedia",
                  json_make("{'media':%s,'features':[{'name':'prefers-color-scheme','value':%s}]}",
                            names[settings->media], settings->dark ? "dark" : ""));
    if (settings->timezone)
        setup_add(commands, "--timezone", "Emulation.setTimezoneOverride",
                  json_make("{'timezoneId':%s}", settings->timezone));
    if (settings->no_scripts)
        setup_add(commands, SETUP_OURS, "Emulation.setScriptExecutionDisabled",
                  json_make("{'value':true}"));
    if (settings->public_headers)
        setup_add(commands, "the extra headers", "Network.setExtraHTTPHeaders",
                  json_make("{'headers':%j}", settings->public_headers));
}

/* The storage goes first, so that the user's own scripts find it filled. */
static void add_scripts(cJSON *commands, const struct tab_settings *settings, const cJSON *storage)
{
    AUTO_FREE char *printed = storage ? json_print(storage) : NULL;
    AUTO_FREE char *seed = storage ? xformat(seed_storage, printed) : NULL;

    if (seed)
        setup_add(commands, SAVED_COOKIES, "Page.addScriptToEvaluateOnNewDocument",
                  json_make("{'source':%s,'worldName':'fcvm'}", seed));
    if (settings->ignores_csp)
        setup_add(commands, SETUP_OURS, "Page.setBypassCSP", json_make("{'enabled':true}"));
    if (settings->hides_resizes)
        setup_add(commands, SETUP_OURS, "Page.addScriptToEvaluateOnNewDocument",
                  json_make("{'source':%s,'worldName':'fcvm'}", guard_js));
    if (settings->script_before)
        setup_add(commands, "--script-before", "Page.addScriptToEvaluateOnNewDocument",
                  json_make("{'source':%s}", settings->script_before));
}

/* The language header can be set only along with an agent, and a phone's has the real version. */
bool setup_needs_agent(const struct tab_settings *settings)
{
    return !settings->user_agent && (settings->locale || settings->phone);
}

char *setup_agent(const struct tab_settings *settings, const char *real)
{
    const char *version = settings->phone ? strstr(real, "Chrome/") : NULL;
    return version ? xformat(PHONE_AGENT, strtol(version + strlen("Chrome/"), NULL, 10))
                   : xstrdup(real);
}

static void add_agent(cJSON *commands, const struct tab_settings *settings)
{
    const char *locale = settings->locale;

    if (!settings->user_agent)
        return;
    cJSON *params = json_make("{'userAgent':%s}", settings->user_agent);
    if (locale) {
        json_set_string(params, "acceptLanguage", locale);
        setup_add(commands, "--locale", "Emulation.setLocaleOverride",
                  json_make("{'locale':%s}", locale));
    }
    setup_add(commands, settings->names->user_agent, "Emulation.setUserAgentOverride", params);
}

/* In a service worker or a shared one, Chromium's override does not reach `navigator`. */
static void add_navigator(cJSON *commands, const struct tab_settings *settings)
{
    AUTO_JSON cJSON *values =
        json_make("{'userAgent':%s,'language':%s}", settings->user_agent, settings->locale);
    AUTO_FREE char *printed = json_print(values);
    AUTO_FREE char *script = xformat(define_navigator, printed);

    if (settings->user_agent)
        setup_add(commands, NULL, "Runtime.evaluate", json_make("{'expression':%s}", script));
}

cJSON *setup_renderer(const struct tab_settings *settings, const cJSON *storage,
                      bool foreign_browser)
{
    cJSON *commands = cJSON_CreateArray();

    add_events(commands, settings);
    add_device(commands, settings);
    add_surroundings(commands, settings);
    if (foreign_browser) /* a clone's browser is started without scroll bars */
        setup_add(commands, NULL, "Emulation.setScrollbarsHidden", json_make("{'hidden':true}"));
    add_scripts(commands, settings, storage);
    add_agent(commands, settings);
    return commands;
}

cJSON *setup_default(void)
{
    struct tab_settings settings = tab_settings_default();
    return setup_renderer(&settings, NULL, false);
}

char *setup_name(const cJSON *commands)
{
    AUTO_FREE char *text = json_print(commands);
    AUTO_FREE char *sum = digest_text(text);
    return xstrndup(sum, 16);
}

static void add_cookie(cJSON *commands, const struct tab *tab, const struct secret *cookie)
{
    const struct secrets *secrets = &tab_settings(tab)->secrets;
    AUTO_FREE char *home = starts_with(tab_url(tab), "http") ? tab_home(tab) : NULL;
    AUTO_STRINGS struct strings origins = secret_origins(secrets, cookie, home);

    STRINGS_EACH (origin, origins) {
        AUTO_FREE char *site = secrets->for_whole_site ? site_of_url(origin) : NULL;
        cJSON *params =
            json_make("{'name':%s,'value':%s,'url':%s,'path':'/','secure':%b}", cookie->name,
                      cookie->value, origin, starts_with(origin, "https:"));
        if (site && strchr(site, '.') && !starts_with(cookie->name, "__Host-"))
            json_set_string(params, "domain", site);
        setup_add(commands, tab_settings(tab)->names->cookie, "Network.setCookie", params);
    }
}

/*
 * Chromium takes a page that we answer for a public one, which must ask before it loads anything
 * private. Our network policy has already decided that. Each version knows only some of the names.
 */
static void add_permissions(cJSON *commands)
{
    static const char *const names[] = {"local-network-access", "local-network",
                                        "loopback-network"};

    for (size_t i = 0; i < COUNT(names); i++)
        setup_add(commands, NULL, "Browser.setPermission",
                  json_make("{'permission':{'name':%s},'setting':'granted'}", names[i]));
}

void setup_add_network(cJSON *commands, const struct tab *tab, const cJSON *cookies)
{
    const struct tab_settings *settings = tab_settings(tab);
    const cJSON *each;
    int index = 0;

    if (settings->insecure)
        setup_add(commands, SETUP_OURS, "Security.setIgnoreCertificateErrors",
                  json_make("{'ignore':true}"));
    if (settings->opens_local_network)
        add_permissions(commands);
    /* One by one: an export often holds a cookie that Chromium refuses, and it would sink all. */
    cJSON_ArrayForEach (each, cookies)
        setup_add(commands, SAVED_COOKIES, "Network.setCookie", cookie_for_browser(each));
    cJSON_ArrayForEach (each, settings->cookies) {
        AUTO_FREE char *name = xformat("cookies[%d]", index++);
        setup_add(commands, name, "Network.setCookie", json_copy(each));
    }
    for (size_t i = 0; i < settings->secrets.count; i++)
        if (settings->secrets.each[i].kind == SECRET_COOKIE)
            add_cookie(commands, tab, &settings->secrets.each[i]);
}

cJSON *setup_child(const struct tab_settings *settings, enum child_kind kind)
{
    cJSON *commands = cJSON_CreateArray();

    add_network_events(commands, settings);
    setup_add(commands, NULL, "Runtime.enable", cJSON_CreateObject());
    if (kind == CHILD_FRAME || kind == CHILD_POPUP)
        setup_add(commands, NULL, "Page.enable", cJSON_CreateObject());
    if (kind == CHILD_POPUP && settings->insecure)
        setup_add(commands, NULL, "Security.setIgnoreCertificateErrors",
                  json_make("{'ignore':true}"));
    add_surroundings(commands, settings);
    add_agent(commands, settings);
    if (kind == CHILD_SHARED_WORKER || kind == CHILD_SERVICE_WORKER)
        add_navigator(commands, settings);
    return commands;
}

static int check(struct tab *tab, const cJSON *command, int id)
{
    AUTO_JSON cJSON *result = tab_await(tab, id);
    const char *purpose = json_string(command, "purpose", "");

    if (result ? !cJSON_IsFalse(json_get(result, "success")) : error_code() != ERROR_BROWSER)
        return result ? 0 : -1;
    if (!strcmp(purpose, SAVED_COOKIES) && json_get(command, "params.name")) {
        tab_warn(tab, "Chromium refused the cookie \"%.100s\" of " SAVED_COOKIES,
                 json_string(command, "params.name", ""));
        return 0;
    }
    return fail(strcmp(purpose, SETUP_OURS) ? ERROR_USAGE : ERROR_BROWSER,
                "the browser refused %s%s%s", purpose, result ? "" : ": ",
                result ? "" : error_message());
}

int setup_run(struct tab *tab, const cJSON *commands)
{
    AUTO_FREE int *ids = xalloc(((size_t)cJSON_GetArraySize(commands) + 1) * sizeof *ids);
    const cJSON *each;
    size_t sent = 0, checked = 0;

    cJSON_ArrayForEach (each, commands) {
        const char *method = json_string(each, "method", "");
        if (json_string(each, "purpose", NULL))
            ids[sent++] = tab_send(tab, method, json_copy(json_get(each, "params")));
        else
            tab_post(tab, method, json_copy(json_get(each, "params")));
    }
    cJSON_ArrayForEach (each, commands)
        if (json_string(each, "purpose", NULL) && check(tab, each, ids[checked++]) < 0)
            return -1;
    return 0;
}
