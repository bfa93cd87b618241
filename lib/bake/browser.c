#include "bake/browser.h"

#include "base/text.h"

#define FOLDER "/usr/lib/chromium/"
#define DISABLE "--disable-features="

static const char *const flags[] = {
    "--headless",
    "--remote-debugging-pipe", /* a port could be reached by a page */
    "--window-size=1280,800",
    "--hide-scrollbars",
    "--force-color-profile=srgb",
    "--mute-audio",

    /* Pages are drawn in plain software, and only WebGL goes through SwiftShader. */
    "--disable-gpu",
    "--enable-unsafe-swiftshader",

    /* Nothing of Chromium's own should use the network, or wake up in a clone. */
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--password-store=basic",

    /* One connection never pays back QUIC's cost, and a proxy cannot carry it. */
    "--disable-quic",

    /* Deadlines are the host's to set. On a starved guest these would kill a healthy process. */
    "--ipc-connection-timeout=3600",
    "--disable-gpu-watchdog",
    "--disable-hang-monitor",

    /* Start with no tab, and stay with none. */
    "--no-startup-window",
};

/* A spare or cached renderer would be in the snapshot, and be the same in every clone. */
static const char features[] = "SpareRendererForSitePerProcess,BackForwardCache,Translate,"
                               "OptimizationHints,MediaRouter,PaintHolding,HttpsUpgrades";

void browser_describe(cJSON *browser, const cJSON *settings)
{
    const char *package = json_string(settings, "browser", "");
    AUTO_FREE char *program = xformat(FOLDER "%s", package);
    AUTO_BUF struct buf disabled = {0};
    const cJSON *item;

    json_set_string(browser, "package", package);
    if (!strcmp(package, "none"))
        return;
    cJSON *argv = json_make("[%s]", program);
    for (size_t i = 0; i < COUNT(flags); i++)
        cJSON_AddItemToArray(argv, cJSON_CreateString(flags[i]));

    /* Chromium heeds only the last such flag, so the user's is joined to ours. */
    buf_printf(&disabled, DISABLE "%s", features);
    cJSON_ArrayForEach (item, json_get(settings, "chromium_flag")) {
        if (starts_with(item->valuestring, DISABLE))
            buf_printf(&disabled, ",%s", item->valuestring + strlen(DISABLE));
        else
            cJSON_AddItemToArray(argv, json_copy(item));
    }
    cJSON_AddItemToArray(argv, cJSON_CreateString(disabled.data));
    json_set(browser, "argv", argv);
}

struct names browser_files(const char *package)
{
    struct names files = {0};

    if (strcmp(package, "none") != 0) {
        names_add(&files, xformat(FOLDER "%s", package));
        names_add(&files, xstrdup(FOLDER "icudtl.dat"));
    }
    return files;
}
