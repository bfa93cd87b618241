/* The formats that are not pictures. */
#include "base/text.h"
#include "secret/scrub.h"
#include "shot/page.h"

static int add_text(const cJSON *text, struct buf *file)
{
    if (!cJSON_IsString(text))
        return fail(ERROR_PROTOCOL, "the browser's answer is not text");
    json_string_bytes(text->valuestring, file);
    if (file->length && file->data[file->length - 1] != '\n')
        buf_add_text(file, "\n");
    return 0;
}

/* `task` is NULL for HTML, which keeps its frames as references. */
static int capture_by_script(struct page *page, enum format format, const char *task)
{
    bool whole = format == FORMAT_LINKS && page->settings->all_links;
    const char *within = whole ? NULL : page->settings->within;
    cJSON *options =
        json_make("{'within':%s,'main':%b,'visible':%b}", within,
                  page->settings->main_content && !whole, page->settings->visible_links);
    AUTO_JSON cJSON *text = task ? frames_visit(page, task, options, &page->cut)
                                 : script_call(page, "html.read", options);

    if (within && cJSON_IsNull(text))
        return fail(ERROR_SELECTOR,
                    "--within %.200s matches nothing; --wait-selector waits for a match", within);
    if (format != FORMAT_TEXT)
        local_restore_json(&page->local, text);
    return text ? add_text(text, &page->shot->output[format]) : -1;
}

static int capture_mhtml(struct page *page)
{
    AUTO_JSON cJSON *reply =
        page_call(page, "Page.captureSnapshot", json_make("{'format':'mhtml'}"));

    return reply ? add_text(json_get(reply, "data"), &page->shot->output[FORMAT_MHTML]) : -1;
}

static int capture(struct page *page, enum format format)
{
    switch (format) {
    case FORMAT_HTML:
        return capture_by_script(page, format, NULL);
    case FORMAT_TEXT:
        return capture_by_script(page, format, "text.text");
    case FORMAT_MARKDOWN:
        return capture_by_script(page, format, "markdown.markdown");
    case FORMAT_LINKS:
        return capture_by_script(page, format, "text.links");
    case FORMAT_MHTML:
        return capture_mhtml(page);
    case FORMAT_HAR:
        return har_capture(page);
    default:
        return pdf_capture(page);
    }
}

/* What the page shows is in its picture too, and stays in its text. */
static int choose_needles(struct page *page, struct needles *for_files)
{
    struct needles *all = &page->shot->needles;

    if (!all->count)
        return 0;
    AUTO_JSON cJSON *text =
        frames_visit(page, "text.text", json_make("{'within':null}"), &(bool){false});
    if (!text && error_code() != ERROR_SCRIPT)
        return -1;
    *for_files = needles_not_in(all, cJSON_GetStringValue(text) ?: "", false);
    struct needles rest = needles_not_in(all, cJSON_GetStringValue(text) ?: "", true);
    needles_free(all);
    *all = rest;
    return 0;
}

int content_capture(struct page *page)
{
    AUTO_NEEDLES struct needles needles = {0};

    if (choose_needles(page, &needles) < 0)
        return -1;
    AUTO_SCRUBBER struct scrubber *scrubber = scrubber_open(&needles);
    for (int format = FORMAT_HTML; format < FORMAT_COUNT; format++) {
        if (!(page->formats & 1 << format))
            continue;
        if (capture(page, format) < 0)
            return fail_context("%s", format_name(format));
        if (format != FORMAT_HAR && format != FORMAT_TEXT)
            scrub_bytes(scrubber, &page->shot->output[format],
                        format == FORMAT_MHTML ? SCRUB_MIME
                        : format == FORMAT_PDF ? SCRUB_PDF
                                               : SCRUB_TEXT);
    }
    return 0;
}
