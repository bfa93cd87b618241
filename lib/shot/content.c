/* The formats that are not pictures. */
#include "base/text.h"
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
    const char *within = page->settings->within;
    cJSON *options = json_make("{'within':%s,'main':%b,'visible':%b}", within,
                               page->settings->main_content, page->settings->visible_links);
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

int content_capture(struct page *page)
{
    for (int format = FORMAT_HTML; format < FORMAT_COUNT; format++)
        if (page->formats & 1 << format && capture(page, format) < 0)
            return fail_context("%s", format_name(format));
    return 0;
}
