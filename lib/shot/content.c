/* The formats that are not pictures. */
#include "base/text.h"
#include "shot/page.h"

/*
 * The file is UTF-8 whatever the page was, and must say so. It is changed in a copy that belongs to
 * no window, where nothing loads or runs.
 */
static const char read_html[] =
    "() => {"
    "  if (!(document.documentElement instanceof HTMLHtmlElement) || document.xmlVersion)"
    "    return new XMLSerializer().serializeToString(document)"
    "      .replace(/^(<\\?xml [^>]*encoding=\")[^\"]*/, '$1UTF-8');"
    "  const copy = document.implementation.createHTMLDocument();"
    "  const root = copy.importNode(document.documentElement, true);"
    "  for (const old of root.querySelectorAll('meta[charset], meta[http-equiv=content-type i]'))"
    "    old.remove();"
    "  const meta = copy.createElement('meta');"
    "  meta.setAttribute('charset', 'utf-8');"
    "  (root.querySelector('head') ?? root).prepend(meta);"
    "  const type = document.doctype && new XMLSerializer().serializeToString(document.doctype);"
    "  return (type ? type + '\\n' : '') + root.outerHTML;"
    "}";

static const char read_text[] =
    "() => document.body?.innerText ?? document.documentElement?.textContent ?? ''";

static const char read_links[] = "() => [...new Set([...document.links].map(link => link.href))]"
                                 "  .filter(url => /^https?:\\S+$/.test(url)).join('\\n')";

static int add_text(const cJSON *text, struct buf *file)
{
    if (!cJSON_IsString(text))
        return fail(ERROR_PROTOCOL, "the browser's answer is not text");
    json_string_bytes(text->valuestring, file);
    if (file->length && file->data[file->length - 1] != '\n')
        buf_add_text(file, "\n");
    return 0;
}

static int capture_by_script(struct page *page, enum format format, const char *function)
{
    AUTO_JSON cJSON *text = script_call(page, function, NULL);

    if (format == FORMAT_LINKS)
        local_restore_json(&page->local, text);
    return text ? add_text(text, &page->shot->output[format]) : -1;
}

static int capture_mhtml(struct page *page)
{
    AUTO_JSON cJSON *reply =
        page_call(page, "Page.captureSnapshot", json_make("{'format':'mhtml'}"));

    return reply ? add_text(json_get(reply, "data"), &page->shot->output[FORMAT_MHTML]) : -1;
}

static int capture_pdf(struct page *page)
{
    struct buf *file = &page->shot->output[FORMAT_PDF];
    bool letter = page->settings->paper == PAPER_LETTER;
    AUTO_JSON cJSON *reply = page_call(
        page, "Page.printToPDF",
        json_make(
            "{'printBackground':true,'preferCSSPageSize':true,'paperWidth':%f,'paperHeight':%f}",
            letter ? 8.5 : 210 / 25.4, letter ? 11 : 297 / 25.4));

    if (!reply || base64_decode(json_string(reply, "data", ""), file) < 0)
        return -1;
    return starts_with(buf_text(file), "%PDF-")
               ? 0
               : fail(ERROR_PROTOCOL, "the browser's file is not a PDF");
}

static int capture(struct page *page, enum format format)
{
    switch (format) {
    case FORMAT_HTML:
        return capture_by_script(page, format, read_html);
    case FORMAT_TEXT:
        return capture_by_script(page, format, read_text);
    case FORMAT_LINKS:
        return capture_by_script(page, format, read_links);
    case FORMAT_MHTML:
        return capture_mhtml(page);
    case FORMAT_HAR:
        return har_capture(page);
    default:
        return capture_pdf(page);
    }
}

int content_capture(struct page *page)
{
    for (int format = FORMAT_HTML; format < FORMAT_COUNT; format++)
        if (page->formats & 1 << format && capture(page, format) < 0)
            return fail_context("%s", format_name(format));
    return 0;
}
