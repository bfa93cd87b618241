#include "tab/script.h"

#include "base/embed.h"
#include "base/text.h"

EMBED(dom_js, "lib/shot/js/dom.js");
EMBED(scrollers_js, "lib/shot/js/scrollers.js");
EMBED(shown_js, "lib/shot/js/shown.js");
EMBED(main_content_js, "lib/shot/js/main_content.js");
EMBED(code_js, "lib/shot/js/code.js");
EMBED(formula_js, "lib/shot/js/formula.js");
EMBED(widgets_js, "lib/shot/js/widgets.js");
EMBED(lists_js, "lib/shot/js/lists.js");
EMBED(fades_js, "lib/shot/js/fades.js");
EMBED(records_js, "lib/shot/js/records.js");
EMBED(databases_js, "lib/shot/js/databases.js");
EMBED(columns_js, "lib/shot/js/columns.js");
EMBED(virtual_js, "lib/shot/js/virtual.js");
EMBED(scroll_js, "lib/shot/js/scroll.js");
EMBED(print_js, "lib/shot/js/print.js");
EMBED(part_js, "lib/shot/js/part.js");
EMBED(waits_js, "lib/shot/js/waits.js");
EMBED(settle_js, "lib/shot/js/settle.js");
EMBED(region_js, "lib/shot/js/region.js");
EMBED(steps_js, "lib/shot/js/steps.js");
EMBED(text_js, "lib/shot/js/text.js");
EMBED(html_js, "lib/shot/js/html.js");
EMBED(markdown_line_js, "lib/shot/js/markdown_line.js");
EMBED(markdown_js, "lib/shot/js/markdown.js");
EMBED(elements_js, "lib/shot/js/elements.js");
EMBED(accessibility_js, "lib/shot/js/accessibility.js");
EMBED(mask_js, "lib/shot/js/mask.js");
EMBED(consent_js, "lib/shot/js/consent.js");
EMBED(notices_js, "lib/shot/js/notices.js");

/* The places in the table below of those that others need. */
enum {
    DOM = 1 << 0,
    SCROLLERS = 1 << 1,
    SHOWN = 1 << 2,
    MAIN_CONTENT = 1 << 3,
    PART = 1 << 4 | DOM | SHOWN | MAIN_CONTENT,
    CODE = 1 << 5,
    FORMULA = 1 << 6,
    WIDGETS = 1 << 7,
    MARKDOWN_LINE = 1 << 8,
    LISTS = 1 << 9,
    FADES = 1 << 10,
    RECORDS = 1 << 11,
    COLUMNS = 1 << 12,
    WAITS = 1 << 13,
    CONSENT = 1 << 14,
};

/* Each is sent to a frame when it is first needed there, after those that it needs. */
static const struct {
    const char *prefix, *source;
    unsigned needs;
} scripts[] = {
    {"dom.", dom_js},
    {"scrollers.", scrollers_js, DOM},
    {"shown.", shown_js, DOM},
    {"mainContent.", main_content_js, DOM | SHOWN},
    {"part.", part_js, PART},
    {"code.", code_js, DOM | SHOWN},
    {"formula.", formula_js},
    {"widgets.", widgets_js, DOM | SHOWN},
    {"markdownLine.", markdown_line_js},
    {"lists.", lists_js, DOM | SCROLLERS},
    {"fades.", fades_js, DOM},
    {"records.", records_js},
    {"columns.", columns_js, DOM | SCROLLERS | LISTS},
    {"waits.", waits_js, DOM},
    {"consent.", consent_js, DOM},
    {"notices.", notices_js, DOM | CONSENT},
    {"mask.", mask_js, DOM},
    {"virtual.", virtual_js, DOM | SCROLLERS | LISTS | COLUMNS},
    {"databases.", databases_js, DOM | RECORDS},
    {"scroll.", scroll_js, DOM | SCROLLERS | LISTS | FADES | COLUMNS | WAITS},
    {"print.", print_js, DOM | SCROLLERS},
    {"settle.", settle_js, DOM},
    {"region.", region_js, DOM | SCROLLERS},
    {"steps.", steps_js, DOM},
    {"text.", text_js, PART | CODE | FORMULA | WIDGETS},
    {"html.", html_js, PART},
    {"markdown.", markdown_js, PART | CODE | FORMULA | WIDGETS | MARKDOWN_LINE},
    {"elements.", elements_js, DOM},
    {"accessibility.", accessibility_js, DOM},
};

int script_send(struct tab *tab, const char *expression)
{
    return tab_send(
        tab, "Runtime.evaluate",
        json_make("{'expression':%s,'returnByValue':true,'awaitPromise':true}", expression));
}

static cJSON *await_value(struct tab *tab, int id, double until)
{
    AUTO_JSON cJSON *reply = tab_await_until(tab, id, until);

    if (!reply)
        return NULL;
    if (json_get(reply, "exceptionDetails")) {
        AUTO_FREE char *text = request_log_exception(json_get(reply, "exceptionDetails"));
        error_set(ERROR_SCRIPT, "%s", text);
        return NULL;
    }
    cJSON *value = cJSON_DetachItemFromObjectCaseSensitive(json_get(reply, "result"), "value");

    /* NaN, Infinity and BigInts have no JSON form. */
    return value ? value : json_make("%s", json_string(reply, "result.unserializableValue", NULL));
}

cJSON *script_await(struct tab *tab, int id)
{
    return await_value(tab, id, tab_deadline(tab));
}

static int make_world(struct tab *tab, struct page_frame *frame)
{
    int id = cdp_send(tab_cdp(tab), frame->session, "Page.createIsolatedWorld",
                      json_make("{'frameId':%s,'worldName':'fcvm'}", frame->id));
    AUTO_JSON cJSON *world = tab_await_until(tab, id, frame->until);

    frame->world = json_int(world, "executionContextId", 0);
    frame->loaded = 0;
    return world ? 0 : -1;
}

/* A task is an object, and not a function, and is run by way of js/dom.js. */
static char *declare(struct page_frame *frame, const char *function)
{
    struct buf source = {0};
    unsigned needed = 0;

    for (size_t i = 0; i < COUNT(scripts); i++)
        if (starts_with(function, scripts[i].prefix))
            needed = scripts[i].needs | 1U << i;
    buf_add_text(&source, "argument => {\n");
    for (size_t i = 0; i < COUNT(scripts); i++)
        if (needed & ~frame->loaded & 1U << i)
            buf_add_text(&source, scripts[i].source);
    buf_printf(&source, "return fcvm.dom.call(fcvm.%s, argument); }", function);
    frame->loaded |= needed;
    return buf_take(&source);
}

cJSON *script_call_in(struct tab *tab, struct page_frame *frame, const char *function,
                      cJSON *argument)
{
    AUTO_JSON cJSON *given = argument;

    if (!frame->world && make_world(tab, frame) < 0)
        return NULL;
    AUTO_FREE char *source = declare(frame, function);
    cJSON *call = json_make("{'functionDeclaration':%s,'executionContextId':%d,"
                            "'arguments':[{'value':%j}],'returnByValue':true,'awaitPromise':true}",
                            source, frame->world, given);
    return await_value(tab, cdp_send(tab_cdp(tab), frame->session, "Runtime.callFunctionOn", call),
                       frame->until);
}

cJSON *script_call(struct tab *tab, const char *function, cJSON *argument)
{
    return script_call_in(tab, tab_frames(tab)->each, function, argument);
}

int script_outcome(cJSON *value, const char *what)
{
    cJSON_Delete(value);
    if (!value && error_code() == ERROR_BROWSER)
        error_recode(ERROR_SCRIPT);
    return value ? 0 : fail_context("%s", what);
}
