/* What the settings ask of a loaded document before its capture: scripts and further waits. */
#include "base/wait.h"
#include "shot/page.h"

/* No event says that a selector or an expression has come true, so each frame is asked. */
static const char await_selector[] =
    "async selector => {"
    "  while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);"
    "}";

/* An expression that throws is not true yet: what it reads may be missing so far. */
static const char await_expression[] =
    "(async test => {"
    "  while (!await test().catch(() => false)) await new Promise(requestAnimationFrame);"
    "})(async () => (\n%s\n))";

/* Observers see a position one frame after it is reached. */
static const char scroll_through[] =
    "async limit => {"
    "  const frame = () => new Promise(requestAnimationFrame), start = scrollY;"
    "  const go = async top => {"
    "    scrollTo({top, behavior: 'instant'}); await frame(); await frame();"
    "  };"
    "  for (let top = 0; top < limit; ) {"
    "    await go(top += Math.max(innerHeight, 100));"
    "    if (top + innerHeight >= (document.scrollingElement?.scrollHeight ?? 0)) break;"
    "  }"
    "  await go(start);"
    "}";

static const char load_images[] =
    "async () => {"
    "  const ended = image => new Promise(done => {"
    "    image.addEventListener('load', done); image.addEventListener('error', done);"
    "  });"
    "  const lazy = [...document.querySelectorAll('img[loading=lazy i]')];"
    "  const awaited = (%s ? [...document.images] : lazy).filter(image => "
    "!image.complete).map(ended);"
    "  for (const image of lazy) image.loading = 'eager';"
    "  await Promise.all(awaited);"
    "  for (const image of lazy) image.loading = 'lazy';"
    "}";

/*
 * Chromium draws nothing until its parser has met <body>, so a page that was stopped in its head
 * would never give a picture. A body parsed into an element outside the page counts too, and
 * what still holds the drawing up lets go when it is taken out and put back.
 */
static const char begin_drawing[] =
    "() => {"
    "  for (const held of document.querySelectorAll('head script[src], link[rel~=expect i]'))"
    "    held.replaceWith(held);"
    "  const parse = text => document.createElement('html').innerHTML = text('<body>');"
    "  const trust = text => trustedTypes.createPolicy('fcvm', {createHTML: "
    "String}).createHTML(text);"
    "  for (const way of [String, trust]) try { parse(way); break; } catch {}"
    "}";

static int outcome(cJSON *value, const char *what)
{
    cJSON_Delete(value);
    if (!value && error_code() == ERROR_BROWSER)
        error_recode(ERROR_SCRIPT);
    return value ? 0 : fail_context("%s", what);
}

/* The script may leave the page, as a click does, and is not run again on the next. */
static int run_script(struct page *page)
{
    const char *script = page->settings->script_after;

    if (!script || page->scripted)
        return 0;
    page->scripted = true;
    AUTO_FREE char *body = xformat("(async () => {\n%s\n})().then(() => {})", script);
    page->shot->step = "script";
    return outcome(script_await(page, script_send(page, body)), "--script-after");
}

static int await_conditions(struct page *page)
{
    AUTO_JSON cJSON *selector = json_make("%s", page->settings->wait_selector);
    const char *expression = page->settings->wait_expr;
    AUTO_FREE char *loop = expression ? xformat(await_expression, expression) : NULL;

    if (page->settings->wait_selector &&
        outcome(script_call(page, await_selector, selector), "--wait-selector") < 0)
        return -1;
    return loop ? outcome(script_await(page, script_send(page, loop)), "--wait-expr") : 0;
}

static int wake_lazy_content(struct page *page)
{
    const struct shot_settings *settings = page->settings;
    bool scroll = settings->scroll;
    AUTO_JSON cJSON *limit = cJSON_CreateNumber(settings->max_height);

    if (scroll && outcome(script_call(page, scroll_through, limit), "--scroll") < 0)
        return -1;
    if (!scroll && !settings->full_page && !settings->selector && settings->clip.width == 0)
        return 0;
    AUTO_FREE char *function = xformat(load_images, scroll ? "true" : "false");
    return outcome(script_call(page, function, NULL), "lazy images");
}

static int delay(struct page *page)
{
    double until = deadline_in(page->settings->delay);

    while (now_ms() < until)
        if (page_step(page, until) < 0 && (now_ms() < until || error_code() != ERROR_TIMEOUT))
            return fail_context("--delay");
    return 0;
}

int load_prepare(struct page *page)
{
    const struct document *shown = &page->navigation.shown;

    page->shot->step = "wait";
    if (!shown->parsed_at) {
        AUTO_JSON cJSON *done = script_call(page, begin_drawing, NULL);
        if (!done)
            return -1;
    }
    if (page->partial)
        return 0;
    if (run_script(page) < 0)
        return -1;
    page->shot->step = "wait";
    return await_conditions(page) < 0 || wake_lazy_content(page) < 0 ? -1 : delay(page);
}
