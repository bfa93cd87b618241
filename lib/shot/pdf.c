/* The pdf format. */
#include "base/text.h"
#include "shot/page.h"

/* Left alone, Chromium sets a template in letters too small to read, from the paper's very edge. */
static void add_template(cJSON *params, const char *key, const char *html, struct margins margins)
{
    AUTO_FREE char *framed = xformat(
        "<div style='width:100%%;box-sizing:border-box;padding:0 %fin 0 %fin;font:9pt sans-serif;"
        "-webkit-print-color-adjust:exact'>%s</div>",
        margins.right, margins.left, html ? html : "");

    json_set_string(params, key, framed);
}

/* A page's own @page rule beats the command's parameters, so what the user chose is a rule too. */
static int prepare(struct page *page)
{
    const struct shot_settings *settings = page->settings;
    struct margins margins = settings->margins;
    AUTO_BUF struct buf rules = {0};

    if (settings->landscape)
        buf_printf(&rules, "@page{size:%fin %fin!important}", settings->paper.width,
                   settings->paper.height);
    if (settings->given.margin || settings->pdf_header || settings->pdf_footer)
        buf_printf(&rules, "@page{margin:%fin %fin %fin %fin!important}", margins.top,
                   margins.right, margins.bottom, margins.left);
    return script_outcome(
        script_call(page, "scrollers.preparePrint", cJSON_CreateString(buf_text(&rules))),
        "printing");
}

/* Settling has visited the frames. A clone's browser keeps them all in the page's process. */
static void warn_of_frames(struct page *page)
{
    for (size_t i = 1; i < page->frame_count; i++)
        if (strcmp(page->frames[i].session, page->session) != 0)
            page_warn(page,
                      "a frame has its own process, so a headless shell leaves it out of a PDF");
}

/* The lines break as they will on the paper only while the window is as wide as that. */
static int fit_one_sheet(struct page *page)
{
    enum { PIXELS_AN_INCH = 96 };
    cJSON *print = cJSON_GetObjectItemCaseSensitive(page->shot->hooks->params, "Page.printToPDF");
    double zoom = json_number(print, "scale", 1) / PIXELS_AN_INCH;
    double width = json_number(print, "paperWidth", 0) - json_number(print, "marginLeft", 0) -
                   json_number(print, "marginRight", 0);

    page_post(
        page, "Emulation.setEmulatedMedia",
        json_make("{'media':%s}", page->settings->media == MEDIA_SCREEN ? "screen" : "print"));
    page_post(page, "Emulation.setDeviceMetricsOverride",
              json_make("{'width':%d,'height':%d,'deviceScaleFactor':1,'mobile':false}",
                        (int)(width / zoom), page->settings->screen.height));
    AUTO_JSON cJSON *metrics = page_call(page, "Page.getLayoutMetrics", NULL);
    json_set_number(print, "paperHeight",
                    (json_number(metrics, "cssContentSize.height", 0) + 1) * zoom +
                        json_number(print, "marginTop", 0) + json_number(print, "marginBottom", 0));
    return metrics ? 0 : -1;
}

int pdf_capture(struct page *page)
{
    const struct shot_settings *settings = page->settings;
    struct margins margins = settings->margins;
    struct buf *file = &page->shot->output[FORMAT_PDF];

    warn_of_frames(page);
    if (prepare(page) < 0)
        return -1;
    cJSON *params = json_make(
        "{'printBackground':true,'preferCSSPageSize':true,'paperWidth':%f,'paperHeight':%f,"
        "'marginTop':%f,'marginRight':%f,'marginBottom':%f,'marginLeft':%f,"
        "'displayHeaderFooter':%b}",
        settings->paper.width, settings->paper.height, margins.top, margins.right, margins.bottom,
        margins.left, settings->pdf_header || settings->pdf_footer);
    add_template(params, "headerTemplate", settings->pdf_header, margins);
    add_template(params, "footerTemplate", settings->pdf_footer, margins);
    if (settings->one_sheet && fit_one_sheet(page) < 0) {
        cJSON_Delete(params);
        return -1;
    }
    AUTO_JSON cJSON *reply = page_call(page, "Page.printToPDF", params);

    if (!reply || base64_decode(json_string(reply, "data", ""), file) < 0)
        return -1;
    return starts_with(buf_text(file), "%PDF-")
               ? 0
               : fail(ERROR_PROTOCOL, "the browser's file is not a PDF");
}
