#include "shot/setup.h"

#include "base/digest.h"
#include "base/embed.h"

EMBED(guard_js, "lib/shot/js/guard.js");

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

static void add(cJSON *commands, const char *purpose, const char *method, cJSON *params)
{
    cJSON *command = json_make("{'purpose':%s,'method':%s}", purpose, method);

    json_set(command, "params", params);
    cJSON_AddItemToArray(commands, command);
}

static void add_network(cJSON *commands, const struct shot_settings *settings)
{
    int kept = shot_keeps_exchanges(settings) ? 64 * MIB : 0; /* bytes of response bodies */

    add(commands, "network events", "Network.enable",
        json_make("{'maxTotalBufferSize':%d,'maxResourceBufferSize':%d,'maxPostDataSize':65536}",
                  kept, kept / 4));
}

static void add_events(cJSON *commands, const struct shot_settings *settings)
{
    add(commands, NULL, "Page.enable", cJSON_CreateObject());
    add_network(commands, settings);
    if (settings->wait == WAIT_IDLE)
        add(commands, NULL, "Page.setLifecycleEventsEnabled", json_make("{'enabled':true}"));
    if (settings->evidence) /* a renderer that has crashed cannot be asked later */
        add(commands, NULL, "Runtime.enable", cJSON_CreateObject());
}

static void add_device(cJSON *commands, const struct shot_settings *settings)
{
    struct screen screen = settings->screen;

    add(commands, "--viewport", "Emulation.setDeviceMetricsOverride",
        json_make("{'width':%d,'height':%d,'screenWidth':%d,'screenHeight':%d,"
                  "'deviceScaleFactor':%f,'mobile':%b}",
                  screen.width, screen.height, screen.width, screen.height, screen.scale,
                  settings->mobile));
    /* A tab has no focus if another was opened after it, or if it is a standby tab. */
    add(commands, "focus", "Emulation.setFocusEmulationEnabled", json_make("{'enabled':true}"));
    if (settings->mobile)
        add(commands, "--mobile", "Emulation.setTouchEmulationEnabled",
            json_make("{'enabled':true}"));
}

static void add_surroundings(cJSON *commands, const struct shot_settings *settings)
{
    static const char *const names[] = {
        [MEDIA_SCREEN] = "screen", [MEDIA_PRINT] = "print", [MEDIA_BY_FORMAT] = ""};

    if (settings->dark || settings->media != MEDIA_BY_FORMAT)
        add(commands, settings->dark ? "--dark" : "--media", "Emulation.setEmulatedMedia",
            json_make("{'media':%s,'features':[{'name':'prefers-color-scheme','value':%s}]}",
                      names[settings->media], settings->dark ? "dark" : ""));
    if (settings->timezone)
        add(commands, "--timezone", "Emulation.setTimezoneOverride",
            json_make("{'timezoneId':%s}", settings->timezone));
}

static void add_scripts(cJSON *commands, const struct shot_settings *settings)
{
    if (shot_has_region(settings))
        add(commands, "the region", "Page.addScriptToEvaluateOnNewDocument",
            json_make("{'source':%s,'worldName':'fcvm'}", guard_js));
    if (settings->script_before)
        add(commands, "--script-before", "Page.addScriptToEvaluateOnNewDocument",
            json_make("{'source':%s}", settings->script_before));
}

/* The language header can be set only along with an agent, and a phone's has the real version. */
bool setup_needs_agent(const struct shot_settings *settings)
{
    return !settings->user_agent && (settings->locale || settings->mobile);
}

char *setup_agent(const struct shot_settings *settings, const char *real)
{
    const char *version = real && settings->mobile ? strstr(real, "Chrome/") : NULL;

    if (!settings->user_agent && version)
        return xformat(PHONE_AGENT, strtol(version + strlen("Chrome/"), NULL, 10));
    return settings->user_agent || real ? xstrdup(settings->user_agent ?: real) : NULL;
}

static void add_agent(cJSON *commands, const struct shot_settings *settings, const char *real)
{
    AUTO_FREE char *agent = setup_agent(settings, real);
    const char *locale = settings->locale;

    if (!agent)
        return;
    cJSON *params = json_make("{'userAgent':%s}", agent);
    if (locale) {
        json_set_string(params, "acceptLanguage", locale);
        add(commands, "--locale", "Emulation.setLocaleOverride",
            json_make("{'locale':%s}", locale));
    }
    add(commands, "--user-agent", "Emulation.setUserAgentOverride", params);
}

/* In a service worker or a shared one, Chromium's override does not reach `navigator`. */
static void add_navigator(cJSON *commands, const struct shot_settings *settings, const char *real)
{
    AUTO_FREE char *agent = setup_agent(settings, real);
    AUTO_JSON cJSON *values = json_make("{'userAgent':%s,'language':%s}", agent, settings->locale);
    AUTO_FREE char *printed = json_print(values);
    AUTO_FREE char *script = xformat(define_navigator, printed);

    if (agent)
        add(commands, NULL, "Runtime.evaluate", json_make("{'expression':%s}", script));
}

cJSON *setup_commands(const struct shot_settings *settings, const char *agent, bool foreign_browser)
{
    cJSON *commands = cJSON_CreateArray();

    add_events(commands, settings);
    add_device(commands, settings);
    add_surroundings(commands, settings);
    if (foreign_browser) /* a clone's is started without them */
        add(commands, NULL, "Emulation.setScrollbarsHidden", json_make("{'hidden':true}"));
    add_scripts(commands, settings);
    add_agent(commands, settings, agent);
    return commands;
}

/* It goes first, so that the user's own scripts find the storage filled. */
void setup_add_storage(cJSON *commands, const cJSON *origins)
{
    if (!origins)
        return;
    AUTO_FREE char *printed = json_print(origins);
    AUTO_FREE char *script = xformat(seed_storage, printed);
    add(commands, "--cookies", "Page.addScriptToEvaluateOnNewDocument",
        json_make("{'source':%s,'worldName':'fcvm'}", script));
    json_insert(commands, 1, cJSON_DetachItemFromArray(commands, cJSON_GetArraySize(commands) - 1));
}

cJSON *setup_child_commands(const struct shot_settings *settings, const char *agent,
                            enum child_kind kind)
{
    cJSON *commands = cJSON_CreateArray();

    add_network(commands, settings);
    add(commands, NULL, "Runtime.enable", cJSON_CreateObject());
    if (kind == CHILD_FRAME || kind == CHILD_POPUP)
        add(commands, NULL, "Page.enable", cJSON_CreateObject());
    if (kind == CHILD_POPUP && settings->insecure)
        add(commands, NULL, "Security.setIgnoreCertificateErrors", json_make("{'ignore':true}"));
    add_surroundings(commands, settings);
    add_agent(commands, settings, agent);
    if (kind == CHILD_SHARED_WORKER || kind == CHILD_SERVICE_WORKER)
        add_navigator(commands, settings, agent);
    return commands;
}

cJSON *setup_default_commands(void)
{
    AUTO_SHOT_SETTINGS struct shot_settings settings = shot_settings_default();
    return setup_commands(&settings, NULL, false);
}

char *setup_name(const cJSON *commands)
{
    AUTO_FREE char *text = json_print(commands);
    AUTO_FREE char *sum = digest_text(text);

    return xstrndup(sum, 16);
}
