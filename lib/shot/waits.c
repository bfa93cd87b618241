/* What the settings ask of a loaded document before its capture: scripts and further waits. */
#include "base/wait.h"
#include "shot/page.h"

/* An expression that throws is not true yet: what it reads may be missing so far. */
static const char await_expression[] =
    "(async test => {"
    "  while (!await test().catch(() => false)) await new Promise(requestAnimationFrame);"
    "})(async () => (\n%s\n))";

/* The script may leave the page, as a click does, and is not run again on the next. */
static int run_script(struct page *page)
{
    const char *script = page->settings->script_after;

    if (!script || page->scripted)
        return 0;
    page->scripted = true;
    AUTO_FREE char *body = xformat("(async () => {\n%s\n})().then(() => {})", script);
    page->shot->step = "script";
    return script_outcome(script_await(page, script_send(page, body)), "--script-after");
}

static int await_conditions(struct page *page)
{
    const char *selector = page->settings->wait_selector, *expression = page->settings->wait_expr;
    AUTO_FREE char *loop = expression ? xformat(await_expression, expression) : NULL;

    if (selector &&
        script_outcome(script_call(page, "waits.selector", cJSON_CreateString(selector)),
                       "--wait-selector") < 0)
        return error_code() == ERROR_TIMEOUT
                   ? fail(ERROR_TIMEOUT, "--wait-selector %.200s never matched", selector)
                   : -1;
    if (loop && script_outcome(script_await(page, script_send(page, loop)), "--wait-expr") < 0)
        return error_code() == ERROR_TIMEOUT ? fail(ERROR_TIMEOUT, "--wait-expr never came true")
                                             : -1;
    return 0;
}

static int add_style(struct page *page)
{
    const char *css = page->settings->style;

    return css ? script_outcome(
                     frames_visit(page, "waits.style", cJSON_CreateString(css), &page->cut),
                     "--style")
               : 0;
}

static int load_lazy_frames(struct page *page)
{
    AUTO_JSON cJSON *loaded =
        script_call(page, "waits.lazyFrames", cJSON_CreateNumber(page_patience(page) * 1e3));

    page->cut |= cJSON_IsFalse(loaded);
    return loaded ? 0 : fail_context("lazy frames");
}

static int wake_lazy_content(struct page *page)
{
    const struct shot_settings *settings = page->settings;

    if (settings->scroll &&
        script_outcome(script_call(page, "waits.scroll", cJSON_CreateNumber(settings->max_height)),
                       shot_say(settings, "--scroll")) < 0)
        return -1;
    if (!settings->scroll && !shot_has_region(settings))
        return 0;
    if (load_lazy_frames(page) < 0)
        return -1;
    return script_outcome(
        frames_visit(page, "waits.images", json_make("{'every':%b}", settings->scroll), &page->cut),
        "lazy images");
}

static int delay(struct page *page)
{
    double until = deadline_in(page->settings->delay);

    while (now_ms() < until)
        if (page_step(page, until) < 0 && !page_time_is_up(page, until))
            return fail_context("--delay");
    return 0;
}

int load_prepare(struct page *page)
{
    const struct document *shown = &page->navigation.shown;

    page->shot->step = "wait";
    if (!shown->parsed_at) {
        AUTO_JSON cJSON *done = script_call(page, "waits.beginDrawing", NULL);
        if (!done)
            return -1;
    }
    const struct shot_hooks *hooks = page->shot->hooks;
    if (hooks && hooks->prepare(hooks->context, page) < 0)
        return -1;
    if (page->partial)
        return add_style(page);
    if (steps_run(page) < 0 || run_script(page) < 0)
        return -1;
    page->shot->step = "wait";
    return await_conditions(page) < 0 || add_style(page) < 0 || wake_lazy_content(page) < 0
               ? -1
               : delay(page);
}
