#include "capture/documents.h"

#include "base/text.h"
#include "capture/har.h"
#include "capture/layout.h"
#include "capture/pdf.h"
#include "capture/warc.h"
#include "secret/scrub.h"
#include "tab/frames.h"
#include "tab/script.h"

static int add_text(const cJSON *text, struct buf *file)
{
    if (!cJSON_IsString(text))
        return fail(ERROR_PROTOCOL, "the browser's answer is not text");
    json_string_bytes(text->valuestring, file);
    if (file->length && file->data[file->length - 1] != '\n')
        buf_add_text(file, "\n");
    return 0;
}

/* The accessibility tree reaches into closed shadow roots, which no script can. */
static int explain_empty_text(struct tab *tab, const char *within)
{
    AUTO_JSON cJSON *found = script_call(tab, "text.hasUnread", json_make("%s", within));
    bool has_some = cJSON_IsTrue(found);
    AUTO_JSON cJSON *tree =
        found && !has_some && !within ? tab_call(tab, "Accessibility.getFullAXTree", NULL) : NULL;
    const cJSON *node;

    cJSON_ArrayForEach (node, json_get(tree, "nodes"))
        has_some |= json_is(node, "role.value", "StaticText");
    if (has_some)
        tab_warn(tab,
                 "the text is empty: the page's own is hidden, drawn, or in a closed shadow root");
    return found ? 0 : -1;
}

/* HTML keeps its frames as references, so it is read from the main frame alone. */
static int capture_by_script(struct tab *tab, const struct capture_settings *settings,
                             enum format format, struct buf *file)
{
    static const char *const tasks[] = {[FORMAT_HTML] = NULL,
                                        [FORMAT_TEXT] = "text.text",
                                        [FORMAT_MARKDOWN] = "markdown.markdown",
                                        [FORMAT_LINKS] = "text.links"};
    const char *task = tasks[format];
    bool whole = format == FORMAT_LINKS && settings->all_links;
    const char *within = whole ? NULL : settings->within;
    cJSON *options = json_make("{'within':%s,'main':%b,'visible':%b,'fields':true}", within,
                               settings->main_content && !whole, settings->visible_links);
    AUTO_JSON cJSON *text =
        task ? frames_visit(tab, task, options, NULL) : script_call(tab, "html.read", options);

    if (within && cJSON_IsNull(text))
        return fail(ERROR_SELECTOR,
                    "--within %.200s matches nothing; --wait-selector waits for a match", within);
    const char *words =
        format == FORMAT_TEXT || format == FORMAT_MARKDOWN ? cJSON_GetStringValue(text) : NULL;
    if (words && !words[strspn(words, " \t\n")] && explain_empty_text(tab, within) < 0)
        return -1;
    if (format != FORMAT_TEXT)
        local_restore_json(tab_local(tab), text);
    return text ? add_text(text, file) : -1;
}

static int capture_mhtml(struct tab *tab, struct buf *file)
{
    AUTO_JSON cJSON *reply = tab_call(tab, "Page.captureSnapshot", json_make("{'format':'mhtml'}"));

    return reply ? add_text(json_get(reply, "data"), file) : -1;
}

/*
 * A secret that the page displays is in its picture anyway, so it is not scrubbed from its text.
 * One that only stands in a field is, since a step may have typed it.
 */
static int choose_needles(struct tab *tab, struct needles *all, struct needles *for_files)
{
    if (!all->count)
        return 0;
    AUTO_JSON cJSON *text =
        frames_visit(tab, "text.text", json_make("{'within':null}"), &(bool){false});
    if (!text && error_code() != ERROR_SCRIPT)
        return -1;
    *for_files = needles_not_in(all, cJSON_GetStringValue(text) ?: "", false);
    struct needles rest = needles_not_in(all, cJSON_GetStringValue(text) ?: "", true);
    needles_free(all);
    *all = rest;
    return 0;
}

int documents_capture(struct tab *tab, const struct capture_settings *settings, const char *title,
                      struct needles *needles, struct buf files[FORMAT_COUNT])
{
    AUTO_NEEDLES struct needles for_files = {0};

    if (choose_needles(tab, needles, &for_files) < 0)
        return -1;
    if (settings->formats & FORMATS_READ && layout_check_lists(tab, settings->within) < 0)
        return error_code() == ERROR_SCRIPT ? fail_context("--within") : -1;
    AUTO_SCRUBBER struct scrubber *scrubber = scrubber_open(&for_files);
    for (int format = FORMAT_HTML; format <= FORMAT_PDF; format++) {
        struct buf *file = &files[format];
        if (!(settings->formats & 1 << format))
            continue;
        int result = format == FORMAT_MHTML  ? capture_mhtml(tab, file)
                     : format == FORMAT_HAR  ? har_capture(tab, title, needles, file)
                     : format == FORMAT_WARC ? warc_capture(tab, needles, files)
                     : format == FORMAT_PDF  ? pdf_capture(tab, &settings->print, file)
                                             : capture_by_script(tab, settings, format, file);
        if (result < 0)
            return fail_context("%s", format_name(format));
        if (!(FORMATS_LOGGED & 1 << format))
            scrub_bytes(scrubber, file,
                        format == FORMAT_MHTML ? SCRUB_MIME
                        : format == FORMAT_PDF ? SCRUB_PDF
                                               : SCRUB_TEXT);
    }
    return 0;
}
