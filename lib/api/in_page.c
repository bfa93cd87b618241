/* What a capture's body asks of the loaded page: tags, waits with limits of their own, and reading.
 */
#include "api/capture.h"
#include "base/text.h"
#include "base/wait.h"

enum { WAIT_SECONDS = 30, ACTION_SECONDS = 120, QUIET_MS = 500, QUIET_REQUESTS = 2 };

/*
 * The %s is a function or an expression. An async function that only waits for something, and so
 * gives no value, is done when it ends. One that gives a value is asked until that is true.
 */
static const char await_function[] =
    "(async (test, polling) => {"
    "  const ask = async () => {"
    "    const given = await test(), value = await (given instanceof Function ? given() : given);"
    "    const source = given instanceof Function ? String(given) : '';"
    "    return value || value === undefined && /^async\\b/.test(source) &&"
    "      (/\\bawait\\b|\\bPromise\\b/.test(source) || /\\}$/.test(source) && "
    "!/\\breturn\\b/.test(source));"
    "  };"
    "  while (!await ask().catch(() => false)) await scheduler.postTask(() => {}, {delay: "
    "polling});"
    "  return true;"
    "})(() => (\n%s\n), %d)";

double capture_deadline(const struct capture *capture, const cJSON *json, const char *path,
                        double seconds)
{
    double ms = json_number(json, path, seconds * capture->patience * 1e3);
    return MIN(ms > 0 ? now_ms() + ms : NO_DEADLINE, capture->end);
}

static void allow_for_action(const struct capture *capture, struct page *page)
{
    const cJSON *pdf = capture->route == ROUTE_PDF ? capture_options(capture) : NULL;

    page->deadline = capture_deadline(capture, capture->body, "actionTimeout", ACTION_SECONDS);
    if (json_get(pdf, "timeout"))
        page->deadline = json_get(capture->body, "actionTimeout")
                             ? MIN(page->deadline, capture_deadline(capture, pdf, "timeout", 0))
                             : capture_deadline(capture, pdf, "timeout", 0);
}

/* Judges a wait that had a time limit of its own. With bestAttempt, the capture goes on, flagged.
 */
static int judge(const struct capture *capture, struct page *page, int result, const char *field)
{
    bool late = result < 0 && error_code() == ERROR_TIMEOUT && now_ms() >= page->deadline;

    page->deadline = capture->end;
    if (!late)
        return result;
    if (!capture->settings.best_effort)
        return fail(ERROR_TIMEOUT, "%s did not succeed in time", field);
    page_warn(page, "%s did not succeed in time", field);
    page->unsettled = true;
    return 0;
}

static int call(const struct capture *capture, struct page *page, const char *field,
                const char *function, const cJSON *argument)
{
    page->deadline = capture_deadline(capture, argument, "timeout", WAIT_SECONDS);
    return judge(capture, page,
                 script_outcome(script_call(page, function, json_copy(argument)), field), field);
}

static int call_for_each(const struct capture *capture, struct page *page, const char *field,
                         const char *function)
{
    const cJSON *each;
    int index = 0;

    cJSON_ArrayForEach (each, json_get(capture->body, field)) {
        AUTO_FREE char *item = xformat("%s[%d]", field, index++);
        if (call(capture, page, item, function, each) < 0)
            return -1;
    }
    return 0;
}

/* Cloudflare goes on once the page is parsed. Its pictures would be missing, so they get a while.
 */
static int await_load(struct page *page)
{
    double until = deadline_in(page_patience(page));

    while (!page->navigation.shown.loaded) {
        if (page_step(page, until) == 0)
            continue;
        if (!page_time_is_up(page, until))
            return -1;
        page_warn(page,
                  "the page had not finished loading; gotoOptions.waitUntil can wait for that");
        page->unsettled = true;
        break;
    }
    return 0;
}

static int await_quiet(struct page *page)
{
    for (double until = now_ms() + QUIET_MS; now_ms() < until;) {
        bool busy = page->log.open_count > QUIET_REQUESTS;
        if (page_step(page, busy ? NO_DEADLINE : until) < 0 &&
            (busy || !page_time_is_up(page, until)))
            return -1;
        until = busy || page->log.open_count > QUIET_REQUESTS ? now_ms() + QUIET_MS : until;
    }
    return 0;
}

static int finish_navigation(const struct capture *capture, struct page *page)
{
    const cJSON *events = json_get(capture->body, "gotoOptions.waitUntil");

    if (page->partial)
        return 0;
    if (list_has(events, "networkidle2"))
        return judge(capture, page, await_quiet(page), "networkidle2");
    return events ? 0 : await_load(page);
}

static int pause_for(const struct capture *capture, struct page *page)
{
    double until = now_ms() + json_number(capture->body, "waitForTimeout", 0);

    page->deadline = capture->end;
    while (now_ms() < until)
        if (page_step(page, until) < 0 && !page_time_is_up(page, until))
            return fail_context("waitForTimeout");
    return 0;
}

static int await_truth(const struct capture *capture, struct page *page, const cJSON *given)
{
    enum { A_FRAME_MS = 16 };
    AUTO_FREE char *loop = xformat(await_function, json_string(given, "fn", ""),
                                   MAX(json_int(given, "polling", A_FRAME_MS), 1));

    page->deadline = capture_deadline(capture, given, "timeout", WAIT_SECONDS);
    return judge(capture, page,
                 script_outcome(script_await(page, script_send(page, loop)), "waitForFunction"),
                 "waitForFunction");
}

/* A script may leave the page, as a click does, and is not added again to the next. */
static int add_scripts(struct capture *capture, struct page *page)
{
    if (capture->scripted)
        return 0;
    capture->scripted = true;
    return call_for_each(capture, page, "addScriptTag", "elements.addScript");
}

/* An event may come from one of the body's own scripts, so it is listened for first. */
static int work_on(struct capture *capture, struct page *page)
{
    const cJSON *body = capture->body, *function = json_get(body, "waitForFunction");
    const cJSON *selector = json_get(body, "waitForSelector"),
                *event = json_get(body, "waitForEvent");

    if (finish_navigation(capture, page) < 0 ||
        (event && call(capture, page, "waitForEvent", "elements.listen", event) < 0) ||
        call_for_each(capture, page, "addStyleTag", "elements.addStyle") < 0 ||
        add_scripts(capture, page) < 0 || pause_for(capture, page) < 0 ||
        (function && await_truth(capture, page, function) < 0) ||
        (selector && call(capture, page, "waitForSelector", "elements.waitFor", selector) < 0) ||
        (event && call(capture, page, "waitForEvent", "elements.heard", event) < 0))
        return -1;
    return capture->dialect == DIALECT_BROWSERLESS
               ? call_for_each(capture, page, "elements", "elements.waitFor")
               : 0;
}

int capture_prepare(void *context, struct page *page)
{
    struct capture *capture = context;
    int result = capture->prepared == page->pinned ? 0 : work_on(capture, page);

    capture->prepared = page->pinned;
    allow_for_action(capture, page);
    return result;
}

static int find_root(const struct capture *capture, struct page *page, cJSON *options)
{
    AUTO_JSON cJSON *selector = json_copy(json_get(capture->body, "root"));
    AUTO_FREE char *quoted = selector ? json_print(selector) : NULL;

    if (!quoted)
        return 0;
    AUTO_FREE char *expression = xformat("document.querySelector(%s)", quoted);
    AUTO_JSON cJSON *found =
        page_call(page, "Runtime.evaluate", json_make("{'expression':%s}", expression));
    const cJSON *object = json_get(found, "result.objectId");
    if (json_get(found, "exceptionDetails"))
        return fail(ERROR_USAGE, "root is not a CSS selector");
    AUTO_JSON cJSON *node =
        object ? page_call(page, "DOM.describeNode", json_make("{'objectId':%j}", object)) : NULL;
    json_set_number(options, "root", json_number(node, "node.backendNodeId", -1));
    return !found || (object && !node) ? -1 : 0;
}

/* The nodes go back to the guest to be made into a tree, so that their links are never followed
 * here. */
static cJSON *read_tree(const struct capture *capture, struct page *page)
{
    AUTO_JSON cJSON *options = page_call(page, "Accessibility.getFullAXTree", NULL);

    if (!options || find_root(capture, page, options) < 0)
        return NULL;
    json_set(options, "everything",
             cJSON_CreateBool(cJSON_IsFalse(json_get(capture->body, "interestingOnly"))));
    AUTO_JSON cJSON *text = script_call(page, "accessibility.tree", TAKE(options));
    const char *printed = cJSON_IsString(text) ? text->valuestring : "";
    return text ? json_parse(printed, strlen(printed)) : NULL;
}

static int keep(struct capture *capture, const char *name, cJSON *value)
{
    if (!value)
        return fail_context("%s", name);
    json_set(capture->found, name, value);
    return 0;
}

int capture_inspect(void *context, struct page *page)
{
    struct capture *capture = context;
    const cJSON *elements = json_get(capture->body, "elements");

    cJSON_Delete(capture->found);
    capture->found = cJSON_CreateObject();
    if ((capture->parts & PART_CONTENT &&
         keep(capture, "content", script_call(page, "elements.content", NULL)) < 0) ||
        (elements &&
         keep(capture, "elements", script_call(page, "elements.scrape", json_copy(elements))) < 0))
        return -1;
    return capture->parts & PART_TREE ? keep(capture, "accessibilityTree", read_tree(capture, page))
                                      : 0;
}
