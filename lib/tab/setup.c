#include "tab/setup.h"

#include "base/digest.h"
#include "base/embed.h"
#include "base/text.h"
#include "base/url_compare.h"
#include "secret/cookies.h"
#include "secret/site.h"
#include "tab/user_agent.h"

EMBED(guard_js, "lib/shot/js/guard.js");
EMBED(navigator_js, "lib/shot/js/navigator.js");

/* Runs in every new document. What the page has stored since is left as it is. */
static const char seed_storage[] =
    "for (const {origin, localStorage: items} of %s)"
    "  if (origin === location.origin)"
    "    for (const {name, value} of items)"
    "      if (localStorage.getItem(name) === null) localStorage.setItem(name, value);";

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
    if (settings->keeps_raw_bodies)
        setup_add(
            commands, NULL, "Network.configureDurableMessages",
            json_make("{'maxTotalBufferSize':%d,'maxResourceBufferSize':%d}", kept, kept / 4));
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

static void add_touch(cJSON *commands, const struct tab_settings *settings)
{
    if (settings->phone || settings->touch)
        setup_add(commands, SETUP_OURS, "Emulation.setTouchEmulationEnabled",
                  json_make("{'enabled':true}"));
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
    add_touch(commands, settings);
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

static void add_storage(cJSON *commands, const cJSON *origins)
{
    AUTO_JSON cJSON *parts = cJSON_CreateObject();
    const cJSON *each;

    cJSON_ArrayForEach (each, origins) {
        AUTO_FREE char *origin = url_origin(json_string(each, "origin", ""));
        const cJSON *items = json_get(each, "localStorage"),
                    *databases = json_get(each, "indexedDB");
        if (cJSON_GetArraySize(items))
            json_append(parts, "local",
                        json_make("{'origin':%s,'localStorage':%j}", origin, items));
        if (!cJSON_GetArraySize(databases) || !origin || !starts_with(origin, "http"))
            continue;
        cJSON *indexed = json_make("{'origin':%s}", origin);
        json_set(indexed, "indexedDB", json_copy(databases)); /* json_make() would round numbers */
        json_append(parts, "indexed", indexed);
    }
    AUTO_FREE char *printed =
        json_get(parts, "local") ? json_print(json_get(parts, "local")) : NULL;
    AUTO_FREE char *seed = printed ? xformat(seed_storage, printed) : NULL;
    if (seed)
        setup_add(commands, SETUP_SAVED, "Page.addScriptToEvaluateOnNewDocument",
                  json_make("{'source':%s,'worldName':'fcvm'}", seed));
    if (json_get(parts, "indexed"))
        setup_add(commands, NULL, SETUP_DATABASES, cJSON_DetachItemFromObject(parts, "indexed"));
}

static void add_scripts(cJSON *commands, const struct tab_settings *settings)
{
    if (settings->ignores_csp)
        setup_add(commands, SETUP_OURS, "Page.setBypassCSP", json_make("{'enabled':true}"));
    if (settings->hides_resizes)
        setup_add(commands, SETUP_OURS, "Page.addScriptToEvaluateOnNewDocument",
                  json_make("{'source':%s,'worldName':'fcvm'}", guard_js));
    if (settings->script_before)
        setup_add(commands, "--script-before", "Page.addScriptToEvaluateOnNewDocument",
                  json_make("{'source':%s}", settings->script_before));
}

bool setup_needs_agent(const struct tab_settings *settings)
{
    return !settings->user_agent && settings->phone;
}

char *setup_agent(const struct tab_settings *settings, const char *real)
{
    return settings->phone ? user_agent_of_phone(real) : xstrdup(real);
}

/* An empty agent leaves the browser its own, with its client hints. Any other replaces those too.
 */
static void add_agent(cJSON *commands, const struct tab_settings *settings)
{
    const char *locale = settings->locale, *agent = settings->user_agent ?: "";

    if (!settings->user_agent && !locale)
        return;
    cJSON *params = json_make("{'userAgent':%s}", agent), *hints = user_agent_hints(agent);
    if (hints)
        json_set(params, "userAgentMetadata", hints);
    if (user_agent_platform(agent))
        json_set_string(params, "platform", user_agent_platform(agent));
    if (locale) {
        json_set_string(params, "acceptLanguage", locale);
        setup_add(commands, "--locale", "Emulation.setLocaleOverride",
                  json_make("{'locale':%s}", locale));
    }
    setup_add(commands, *agent ? settings->names->user_agent : "--locale",
              "Emulation.setUserAgentOverride", params);
}

static void add_navigator(cJSON *commands, const struct tab_settings *settings)
{
    const char *agent = settings->user_agent ?: "";

    if (!*agent && !settings->locale)
        return;
    AUTO_JSON cJSON *hints = user_agent_hints(agent);
    AUTO_JSON cJSON *values =
        json_make("{'userAgent':%s,'platform':%s,'language':%s,'hints':%j}", *agent ? agent : NULL,
                  user_agent_platform(agent), settings->locale, hints);
    AUTO_FREE char *printed = json_print(values);
    AUTO_FREE char *script = xformat("%s(%s)", navigator_js, printed);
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
    add_storage(commands, storage); /* first, so that the user's own scripts find it filled */
    add_scripts(commands, settings);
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
        setup_add(commands, SETUP_SAVED, "Network.setCookie", cookie_for_browser(each));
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
    if (kind == CHILD_FRAME || kind == CHILD_POPUP)
        add_touch(commands, settings);
    else
        add_navigator(commands, settings);
    return commands;
}
