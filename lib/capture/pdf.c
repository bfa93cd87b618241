#include "capture/pdf.h"

#include "base/text.h"
#include "capture/layout.h"
#include "tab/cut.h"
#include "tab/frames.h"
#include "tab/script.h"

enum { PIXELS_AN_INCH = 96, PRINTINGS_MAX = 3 };

/* Left alone, Chromium sets a template in letters too small to read, from the paper's very edge. */
static void add_template(cJSON *params, const char *key, const char *html,
                         const struct print_settings *print)
{
    AUTO_FREE char *framed = xformat(
        "<div style='width:100%%;box-sizing:border-box;padding:0 %fin 0 %fin;font:9pt sans-serif;"
        "-webkit-print-color-adjust:exact'>%s</div>",
        print->margins.right, print->margins.left, html ?: "");

    json_set_string(params, key, print->bare_templates ? html ?: "" : framed);
}

/* A page's own @page rule beats the command's parameters, so what the user chose is a rule too. */
static int prepare(struct tab *tab, const struct print_settings *print)
{
    struct margins margins = print->margins;
    AUTO_BUF struct buf rules = {0};

    if (print->forces_paper)
        buf_printf(&rules, "@page{size:%fin %fin!important}", print->paper.width,
                   print->paper.height);
    if (print->forces_margins)
        buf_printf(&rules, "@page{margin:%fin %fin %fin %fin!important}", margins.top,
                   margins.right, margins.bottom, margins.left);
    return script_outcome(
        frames_visit(tab, "print.prepare", cJSON_CreateString(buf_text(&rules)), NULL), "printing");
}

/* Settling has already listed the frames. In a clone, none has a process of its own. */
static void warn_of_frames(struct tab *tab)
{
    const struct frame_list *frames = tab_frames(tab);

    for (size_t i = 1; i < frames->count; i++)
        if (strcmp(frames->each[i].session, tab_session(tab)) != 0)
            tab_warn(tab,
                     "a frame has its own process, so a headless shell leaves it out of a PDF");
}

/* In CSS pixels, between the margins. */
static int width_of(const struct print_settings *print)
{
    double width = print->turned ? print->paper.height : print->paper.width;

    return (int)((width - print->margins.left - print->margins.right) * PIXELS_AN_INCH /
                 print->scale);
}

/* Returns whether js/print.js has changed the page since it was last asked. */
static int was_mended(struct tab *tab, const struct print_settings *print)
{
    AUTO_JSON cJSON *outcome =
        script_call(tab, "print.outcome", cJSON_CreateNumber(width_of(print)));

    if (json_true(outcome, "cut"))
        cut_because(tab, "a table or a formula is too wide for the paper");
    return outcome ? json_true(outcome, "changed") : -1;
}

/* The lines break as they will on the paper only while the window is as wide as that. */
static int fit_one_sheet(struct tab *tab, const struct print_settings *print, struct paper *paper)
{
    double zoom = print->scale / PIXELS_AN_INCH;

    tab_post(
        tab, "Emulation.setEmulatedMedia",
        json_make("{'media':%s}", tab_settings(tab)->media == MEDIA_SCREEN ? "screen" : "print"));
    tab_post(tab, "Emulation.setDeviceMetricsOverride",
             json_make("{'width':%d,'height':%d,'deviceScaleFactor':1,'mobile':false}",
                       width_of(print), tab_settings(tab)->screen.height));
    if (was_mended(tab, print) < 0)
        return -1;
    AUTO_JSON cJSON *metrics = tab_call(tab, "Page.getLayoutMetrics", NULL);
    paper->height = (json_number(metrics, "cssContentSize.height", 0) + 1) * zoom +
                    print->margins.top + print->margins.bottom;
    return metrics ? 0 : -1;
}

static cJSON *params_for(const struct print_settings *print, struct paper paper)
{
    struct margins margins = print->margins;
    cJSON *params = json_make(
        "{'printBackground':%b,'preferCSSPageSize':%b,'paperWidth':%f,'paperHeight':%f,"
        "'marginTop':%f,'marginRight':%f,'marginBottom':%f,'marginLeft':%f,'landscape':%b,"
        "'scale':%f,'pageRanges':%s,'displayHeaderFooter':%b,'generateDocumentOutline':%b}",
        print->background, print->prefers_own_paper, paper.width, paper.height, margins.top,
        margins.right, margins.bottom, margins.left, print->turned, print->scale,
        print->pages ?: "", print->header || print->footer, print->outline);

    add_template(params, "headerTemplate", print->header, print);
    add_template(params, "footerTemplate", print->footer, print);
    if (print->tags != TAGS_AS_THE_BROWSER_LIKES)
        json_set(params, "generateTaggedPDF", cJSON_CreateBool(print->tags == TAGS_ON));
    return params;
}

int pdf_capture(struct tab *tab, const struct print_settings *print, struct buf *file)
{
    struct paper paper = print->paper;

    warn_of_frames(tab);
    if (prepare(tab, print) < 0 || layout_check_lists(tab, NULL) < 0 ||
        (print->one_sheet && fit_one_sheet(tab, print, &paper) < 0))
        return -1;
    AUTO_JSON cJSON *reply = NULL;

    for (int i = 0, again = 1; again && i < PRINTINGS_MAX; i++) {
        cJSON_Delete(reply);
        reply = tab_call(tab, "Page.printToPDF", params_for(print, paper));
        if (!reply || (again = was_mended(tab, print)) < 0)
            return -1;
    }
    if (script_outcome(script_call(tab, "print.restore", NULL), "printing") < 0 ||
        base64_decode(json_string(reply, "data", ""), file) < 0)
        return -1;
    return starts_with(buf_text(file), "%PDF-")
               ? 0
               : fail(ERROR_PROTOCOL, "the browser's file is not a PDF");
}
