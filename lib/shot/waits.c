#include "shot/waits.h"

#include "base/wait.h"
#include "shot/retouch.h"
#include "shot/scroll.h"
#include "tab/cut.h"
#include "tab/frames.h"
#include "tab/script.h"

/* An expression that throws is not true yet: what it reads may be missing so far. */
static const char await_expression[] =
    "(async test => {"
    "  while (!await test().catch(() => false)) await new Promise(requestAnimationFrame);"
    "})(async () => (\n%s\n))";

int waits_begin_drawing(struct tab *tab)
{
    if (tab_navigation(tab)->shown.parsed_at)
        return 0;
    AUTO_JSON cJSON *done = script_call(tab, "waits.beginDrawing", NULL);
    return done ? 0 : -1;
}

int waits_run_script(struct tab *tab, const char *script)
{
    AUTO_FREE char *body = xformat("(async () => {\n%s\n})().then(() => {})", script);
    return script_outcome(script_await(tab, script_send(tab, body)), "--script-after");
}

static int await_conditions(struct tab *tab, const struct shot_settings *settings)
{
    const char *selector = settings->wait_selector, *expression = settings->wait_expr;
    AUTO_FREE char *loop = expression ? xformat(await_expression, expression) : NULL;

    if (selector && script_outcome(script_call(tab, "waits.selector", cJSON_CreateString(selector)),
                                   "--wait-selector") < 0)
        return error_code() == ERROR_TIMEOUT
                   ? fail(ERROR_TIMEOUT, "--wait-selector %.200s never matched", selector)
                   : -1;
    if (loop && script_outcome(script_await(tab, script_send(tab, loop)), "--wait-expr") < 0)
        return error_code() == ERROR_TIMEOUT ? fail(ERROR_TIMEOUT, "--wait-expr never came true")
                                             : -1;
    return 0;
}

static int add_style(struct tab *tab, const struct shot_settings *settings)
{
    const char *css = settings->style;

    return css ? script_outcome(frames_visit(tab, "waits.style", cJSON_CreateString(css), NULL),
                                "--style")
               : 0;
}

static int load_lazy_frames(struct tab *tab)
{
    AUTO_JSON cJSON *loaded =
        script_call(tab, "waits.lazyFrames", cJSON_CreateNumber(tab_spare_seconds(tab) * 1e3));

    if (cJSON_IsFalse(loaded))
        cut_because(tab, "a lazy frame did not load in time");
    return loaded ? 0 : fail_context("lazy frames");
}

static int wake_lazy_content(struct tab *tab, const struct shot_settings *settings)
{
    /* A notice often keeps its page from scrolling. */
    if (settings->scroll && (retouch_hide_notices(tab, settings, false) < 0 ||
                             scroll_through(tab, settings->capture.max_height) < 0))
        return -1;
    if (!settings->scroll && !capture_has_region(&settings->capture))
        return 0;
    if (load_lazy_frames(tab) < 0)
        return -1;
    return script_outcome(
        frames_visit(tab, "waits.images", json_make("{'every':%b}", settings->scroll), NULL),
        "lazy images");
}

int waits_run(struct tab *tab, const struct shot_settings *settings)
{
    if (tab_has_flag(tab, TAB_PARTIAL))
        return add_style(tab, settings);
    if (await_conditions(tab, settings) < 0 || add_style(tab, settings) < 0 ||
        wake_lazy_content(tab, settings) < 0)
        return -1;
    return tab_pause(tab, deadline_in(settings->delay)) < 0 ? fail_context("--delay") : 0;
}
