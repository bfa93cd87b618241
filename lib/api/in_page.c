#include "api/in_page.h"

#include "base/text.h"
#include "base/wait.h"
#include "tab/script.h"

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

static void allow_for_action(const struct capture_request *asked, struct tab *tab)
{
    const cJSON *pdf = asked->route == ROUTE_PDF ? capture_options(asked) : NULL;

    tab_set_deadline(tab, capture_deadline(asked, asked->body, "actionTimeout", ACTION_SECONDS));
    if (json_get(pdf, "timeout"))
        tab_set_deadline(tab,
                         json_get(asked->body, "actionTimeout")
                             ? MIN(tab_deadline(tab), capture_deadline(asked, pdf, "timeout", 0))
                             : capture_deadline(asked, pdf, "timeout", 0));
}

/* Judges a wait with its own time limit. With bestAttempt, the capture goes on, flagged. */
static int judge(const struct capture_request *asked, struct tab *tab, int result,
                 const char *field)
{
    bool late = result < 0 && error_code() == ERROR_TIMEOUT && now_ms() >= tab_deadline(tab);

    tab_set_deadline(tab, asked->end);
    if (!late)
        return result;
    if (!asked->settings.best_effort)
        return fail(ERROR_TIMEOUT, "%s did not succeed in time", field);
    tab_warn(tab, "%s did not succeed in time", field);
    tab_flag(tab, TAB_UNSETTLED, true);
    return 0;
}

static int call(const struct capture_request *asked, struct tab *tab, const char *field,
                const char *function, const cJSON *argument)
{
    tab_set_deadline(tab, capture_deadline(asked, argument, "timeout", WAIT_SECONDS));
    return judge(asked, tab, script_outcome(script_call(tab, function, json_copy(argument)), field),
                 field);
}

static int call_for_each(const struct capture_request *asked, struct tab *tab, const char *field,
                         const char *function)
{
    const cJSON *each;
    int index = 0;

    cJSON_ArrayForEach (each, json_get(asked->body, field)) {
        AUTO_FREE char *item = xformat("%s[%d]", field, index++);
        if (call(asked, tab, item, function, each) < 0)
            return -1;
    }
    return 0;
}

/* Cloudflare captures once the page is parsed. We wait a little longer, for its pictures. */
static int await_load(struct tab *tab)
{
    double until = deadline_in(tab_spare_seconds(tab));

    while (!tab_navigation(tab)->shown.loaded) {
        if (tab_step(tab, until) == 0)
            continue;
        if (!tab_time_is_up(tab, until))
            return -1;
        tab_warn(tab, "the page had not finished loading; gotoOptions.waitUntil can wait for that");
        tab_flag(tab, TAB_UNSETTLED, true);
        break;
    }
    return 0;
}

static int await_quiet(struct tab *tab)
{
    for (double until = now_ms() + QUIET_MS; now_ms() < until;) {
        bool busy = tab_log(tab)->open_count > QUIET_REQUESTS;
        if (tab_step(tab, busy ? NO_DEADLINE : until) < 0 && (busy || !tab_time_is_up(tab, until)))
            return -1;
        until = busy || tab_log(tab)->open_count > QUIET_REQUESTS ? now_ms() + QUIET_MS : until;
    }
    return 0;
}

static int finish_navigation(const struct capture_request *asked, struct tab *tab)
{
    const cJSON *events = json_get(asked->body, "gotoOptions.waitUntil");

    if (tab_has_flag(tab, TAB_PARTIAL))
        return 0;
    if (list_has(events, "networkidle2"))
        return judge(asked, tab, await_quiet(tab), "networkidle2");
    return events ? 0 : await_load(tab);
}

static int pause_for(const struct capture_request *asked, struct tab *tab)
{
    tab_set_deadline(tab, asked->end);
    return tab_pause(tab, now_ms() + json_number(asked->body, "waitForTimeout", 0)) < 0
               ? fail_context("waitForTimeout")
               : 0;
}

static int await_truth(const struct capture_request *asked, struct tab *tab, const cJSON *given)
{
    enum { A_FRAME_MS = 16 };
    AUTO_FREE char *loop = xformat(await_function, json_string(given, "fn", ""),
                                   MAX(json_int(given, "polling", A_FRAME_MS), 1));

    tab_set_deadline(tab, capture_deadline(asked, given, "timeout", WAIT_SECONDS));
    return judge(asked, tab,
                 script_outcome(script_await(tab, script_send(tab, loop)), "waitForFunction"),
                 "waitForFunction");
}

/* A script may leave the page, as a click does, and is not added again to the next. */
static int add_scripts(struct in_page *work, struct tab *tab)
{
    if (work->scripted)
        return 0;
    work->scripted = true;
    return call_for_each(work->asked, tab, "addScriptTag", "elements.addScript");
}

/* An event may come from one of the body's own scripts, so it is listened for first. */
static int work_on(struct in_page *work, struct tab *tab)
{
    const struct capture_request *asked = work->asked;
    const cJSON *body = asked->body, *function = json_get(body, "waitForFunction");
    const cJSON *selector = json_get(body, "waitForSelector"),
                *event = json_get(body, "waitForEvent");

    if (finish_navigation(asked, tab) < 0 ||
        (event && call(asked, tab, "waitForEvent", "elements.listen", event) < 0) ||
        call_for_each(asked, tab, "addStyleTag", "elements.addStyle") < 0 ||
        add_scripts(work, tab) < 0 || pause_for(asked, tab) < 0 ||
        (function && await_truth(asked, tab, function) < 0) ||
        (selector && call(asked, tab, "waitForSelector", "elements.waitFor", selector) < 0) ||
        (event && call(asked, tab, "waitForEvent", "elements.heard", event) < 0))
        return -1;
    return asked->dialect == DIALECT_BROWSERLESS
               ? call_for_each(asked, tab, "elements", "elements.waitFor")
               : 0;
}

int in_page_prepare(void *context, struct tab *tab)
{
    struct in_page *work = context;
    int result = work->prepared == tab_pinned(tab) ? 0 : work_on(work, tab);

    work->prepared = tab_pinned(tab);
    allow_for_action(work->asked, tab);
    return result;
}

static int find_root(const struct capture_request *asked, struct tab *tab, cJSON *options)
{
    AUTO_JSON cJSON *selector = json_copy(json_get(asked->body, "root"));
    AUTO_FREE char *quoted = selector ? json_print(selector) : NULL;

    if (!quoted)
        return 0;
    AUTO_FREE char *expression = xformat("document.querySelector(%s)", quoted);
    AUTO_JSON cJSON *found =
        tab_call(tab, "Runtime.evaluate", json_make("{'expression':%s}", expression));
    const cJSON *object = json_get(found, "result.objectId");
    if (json_get(found, "exceptionDetails"))
        return fail(ERROR_USAGE, "root is not a CSS selector");
    AUTO_JSON cJSON *node =
        object ? tab_call(tab, "DOM.describeNode", json_make("{'objectId':%j}", object)) : NULL;
    json_set_number(options, "root", json_number(node, "node.backendNodeId", -1));
    return !found || (object && !node) ? -1 : 0;
}

/* The nodes go back to the guest to be made into a tree, so that their links are never followed
 * here. */
static cJSON *read_tree(const struct capture_request *asked, struct tab *tab)
{
    AUTO_JSON cJSON *options = tab_call(tab, "Accessibility.getFullAXTree", NULL);

    if (!options || find_root(asked, tab, options) < 0)
        return NULL;
    json_set(options, "everything",
             cJSON_CreateBool(cJSON_IsFalse(json_get(asked->body, "interestingOnly"))));
    AUTO_JSON cJSON *text = script_call(tab, "accessibility.tree", TAKE(options));
    const char *printed = cJSON_IsString(text) ? text->valuestring : "";
    return text ? json_parse(printed, strlen(printed)) : NULL;
}

static int keep(struct in_page *work, const char *name, cJSON *value)
{
    if (!value)
        return fail_context("%s", name);
    json_set(work->found, name, value);
    return 0;
}

int in_page_inspect(void *context, struct tab *tab)
{
    struct in_page *work = context;
    const struct capture_request *asked = work->asked;
    const cJSON *elements = json_get(asked->body, "elements");

    cJSON_Delete(work->found);
    work->found = cJSON_CreateObject();
    if ((asked->parts & PART_CONTENT &&
         keep(work, "content", script_call(tab, "elements.content", NULL)) < 0) ||
        (elements &&
         keep(work, "elements", script_call(tab, "elements.scrape", json_copy(elements))) < 0))
        return -1;
    return asked->parts & PART_TREE ? keep(work, "accessibilityTree", read_tree(asked, tab)) : 0;
}
