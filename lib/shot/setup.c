#include "shot/setup.h"

#include "base/digest.h"

#define PHONE_AGENT                                                                                \
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%ld.0.0.0 "  \
    "Mobile Safari/537.36"

/* Runs in every new document. What the page has stored since is left as it is. */
static const char seed_storage[] =
    "for (const {origin, localStorage: items} of %s)"
    "  if (origin === location.origin)"
    "    for (const {name, value} of items)"
    "      if (localStorage.getItem(name) === null) localStorage.setItem(name, value);";

static void add(cJSON *commands, const char *purpose, const char *method, cJSON *params)
{
    cJSON *command = json_make("{'purpose':%s,'method':%s}", purpose, method);

    json_set(command, "params", params);
    cJSON_AddItemToArray(commands, command);
}

static void add_events(cJSON *commands, const struct shot_settings *settings)
{
    int kept =
        shot_formats(settings) & 1 << FORMAT_HAR ? 64 * MIB : 0; /* bytes of response bodies */

    add(commands, NULL, "Page.enable", cJSON_CreateObject());
    add(commands, "network events", "Network.enable",
        json_make("{'maxTotalBufferSize':%d,'maxResourceBufferSize':%d,'maxPostDataSize':65536}",
                  kept, kept / 4));
    if (settings->wait == WAIT_IDLE)
        add(commands, NULL, "Page.setLifecycleEventsEnabled", json_make("{'enabled':true}"));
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
    if (settings->dark)
        add(commands, "--dark", "Emulation.setEmulatedMedia",
            json_make("{'features':[{'name':'prefers-color-scheme','value':'dark'}]}"));
    if (settings->timezone)
        add(commands, "--timezone", "Emulation.setTimezoneOverride",
            json_make("{'timezoneId':%s}", settings->timezone));
}

static void add_scripts(cJSON *commands, const struct shot_settings *settings)
{
    if (json_get(settings->saved, "storage")) {
        AUTO_FREE char *origins = json_print(json_get(settings->saved, "storage"));
        AUTO_FREE char *script = xformat(seed_storage, origins);
        add(commands, "--cookies", "Page.addScriptToEvaluateOnNewDocument",
            json_make("{'source':%s,'worldName':'fcvm'}", script));
    }
    if (settings->script_before)
        add(commands, "--script-before", "Page.addScriptToEvaluateOnNewDocument",
            json_make("{'source':%s}", settings->script_before));
}

/* The language header can be set only along with an agent, and a phone's has the real version. */
bool setup_needs_agent(const struct shot_settings *settings)
{
    return !settings->user_agent && (settings->locale || settings->mobile);
}

static void add_agent(cJSON *commands, const struct shot_settings *settings, const char *real)
{
    const char *locale = settings->locale;
    const char *version = real && settings->mobile ? strstr(real, "Chrome/") : NULL;
    AUTO_FREE char *phone =
        version ? xformat(PHONE_AGENT, strtol(version + strlen("Chrome/"), NULL, 10)) : NULL;
    const char *agent = settings->user_agent ? settings->user_agent : phone ? phone : real;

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

cJSON *setup_commands(const struct shot_settings *settings, const char *agent, bool foreign_browser)
{
    cJSON *commands = cJSON_CreateArray();

    add_events(commands, settings);
    add_device(commands, settings);
    if (foreign_browser) /* a clone's is started without them */
        add(commands, NULL, "Emulation.setScrollbarsHidden", json_make("{'hidden':true}"));
    add_scripts(commands, settings);
    add_agent(commands, settings, agent);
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
