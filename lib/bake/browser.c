#include "bake/browser.h"

#include "agent/protocol.h"
#include "base/text.h"

#define FOLDER "/usr/lib/chromium/"
#define ENABLE "--enable-features="
#define DISABLE "--disable-features="

static const char *const flags[] = {
    "--headless",
    "--remote-debugging-pipe", /* a port could be reached by a page */
    "--window-size=1280,800",
    "--hide-scrollbars",
    "--force-color-profile=srgb",
    "--mute-audio",
    "--disable-smooth-scrolling", /* so that a capture never has to wait for it */

    /* As on a desktop: there is a mouse, and requests name a language. */
    ("--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,"
     "availablePointerTypes=4"),
    "--accept-lang=en-US,en",

    /* Pages are drawn in plain software, and only WebGL goes through SwiftShader. */
    "--disable-gpu",
    "--enable-unsafe-swiftshader",

    /*
     * The GPU process and the network service (see `enabled`) have no sandbox here, so as threads
     * of the browser they lose nothing, and each process fewer is less to run and to copy.
     */
    "--in-process-gpu",
    /* Debian's build would turn on every experiment, where Chrome's users get few. */
    "--disable-field-trial-config",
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

    /* A page's console messages would go to the serial port, at an exit from the guest a byte. */
    "--enable-logging=stderr",
    "--log-level=1",

    /* Deadlines are the host's to set. On a starved guest these would kill a healthy process. */
    "--ipc-connection-timeout=3600",
    "--disable-gpu-watchdog",
    "--disable-hang-monitor",

    /* Start with no tab, and stay with none. */
    "--no-startup-window",
};

static const char enabled[] =
    "NetworkServiceInProcess2,"
    /*
     * A screenshot copies the next frame, and does not first wait for one to be shown.
     * --disable-frame-rate-limit costs more CPU than it saves time.
     */
    "CDPScreenshotNewSurface";

static const char disabled[] =
    /* A spare or cached renderer would be in the snapshot, and be the same in every clone. */
    "SpareRendererForSitePerProcess,BackForwardCache,"
    /* This would build a tab's frame and compositor anew for each document. */
    "RenderDocument,"
    "Translate,OptimizationHints,MediaRouter,PaintHolding,HttpsUpgrades";

/* Chromium heeds only the last flag of a name, so the user's features are joined to ours. */
static void add_features(struct strings *argv, const char *flag, const char *ours,
                         const struct strings *theirs)
{
    struct buf joined = {0};

    buf_printf(&joined, "%s%s", flag, ours);
    STRINGS_EACH (given, *theirs)
        if (starts_with(given, flag))
            buf_printf(&joined, ",%s", given + strlen(flag));
    strings_add(argv, buf_take(&joined));
}

struct strings browser_argv(const char *package, const struct strings *theirs)
{
    struct strings argv = {0};

    strings_add(&argv, xformat(FOLDER "%s", package));
    for (size_t i = 0; i < COUNT(flags); i++)
        strings_add(&argv, xstrdup(flags[i]));
    STRINGS_EACH (given, *theirs)
        if (!starts_with(given, ENABLE) && !starts_with(given, DISABLE))
            strings_add(&argv, xstrdup(given));
    add_features(&argv, ENABLE, enabled, theirs);
    add_features(&argv, DISABLE, disabled, theirs);
    return argv;
}

/* The full browser keeps renderers for its window's own parts. */
bool browser_can_stand_by(const char *package)
{
    return !strcmp(package, "chromium-headless-shell");
}

static const char *const on_demand_flags[] = {ON_DEMAND_FLAGS};

void browser_allow_on_demand(struct strings *argv)
{
    for (size_t i = 0; i < COUNT(on_demand_flags); i++)
        strings_add(argv, xformat("--%s", on_demand_flags[i]));
}

/*
 * A frame in a process of its own would need several frames to appear. And a user who gives one of
 * our flags, or the mode that has them all, wants it in every tab.
 */
bool browser_can_draw_on_demand(const struct strings *theirs)
{
    STRINGS_EACH (given, *theirs) {
        if (starts_with(given, "--site-per-process") || starts_with(given, "--isolate-origins") ||
            starts_with(given, "--deterministic-mode"))
            return false;
        for (size_t i = 0; i < COUNT(on_demand_flags); i++)
            if (strstr(given, on_demand_flags[i]))
                return false;
    }
    return true;
}

struct strings browser_files(const char *package)
{
    struct strings files = {0};

    strings_add(&files, xformat(FOLDER "%s", package));
    strings_add(&files, xstrdup(FOLDER "icudtl.dat"));
    return files;
}
