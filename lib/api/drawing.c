/* What a capture's body says of the viewport, the picture and the PDF. The defaults are
 * Puppeteer's. */
#include "api/capture.h"

#include <math.h>

enum { SIDE_MAX = 8192, HEIGHT_MAX = 65500 };

static int read_viewport(struct capture *capture)
{
    const cJSON *given = json_get(capture->body, "viewport");
    struct screen *screen = &capture->settings.screen;
    bool small = capture->dialect == DIALECT_BROWSERLESS, turned = json_true(given, "isLandscape");
    double density = json_number(given, "deviceScaleFactor", 0);
    double zoom = json_number(capture_options(capture), "clip.scale", 1);

    density = density > 0 ? density : 1;
    *screen = (struct screen){json_int(given, "width", small ? 800 : 1920),
                              json_int(given, "height", small ? 600 : 1080), density * zoom};
    if (screen->scale < 0.1 ||
        MAX(screen->width, screen->height) * MAX(screen->scale, density) > SIDE_MAX)
        return fail(ERROR_INPUT,
                    "the viewport, times its deviceScaleFactor and any clip.scale, may be at most "
                    "%d on a side, and at least a tenth of its size",
                    SIDE_MAX);
    if (zoom != 1 || turned || json_true(given, "isMobile"))
        capture_set_up(
            capture, "viewport", "Emulation.setDeviceMetricsOverride",
            json_make(
                "{'width':%d,'height':%d,'screenWidth':%d,'screenHeight':%d,'deviceScaleFactor':%f,"
                "'mobile':%b,'screenOrientation':{'type':%s,'angle':%d}}",
                screen->width, screen->height, screen->width, screen->height, density,
                json_true(given, "isMobile"), turned ? "landscapePrimary" : "portraitPrimary",
                turned ? 90 : 0),
            false);
    if (json_true(given, "hasTouch"))
        capture_set_up(capture, "viewport.hasTouch", "Emulation.setTouchEmulationEnabled",
                       json_make("{'enabled':true}"), false);
    return 0;
}

static int read_region(struct capture *capture, const cJSON *given, const char *name)
{
    struct shot_settings *settings = &capture->settings;
    const cJSON *clip = json_get(given, "clip");
    struct region screen = {0, 0, settings->screen.width, settings->screen.height};

    settings->full_page = json_true(given, "fullPage");
    settings->selector = xstrdup_or_null(json_string(capture->body, "selector", NULL));
    settings->clip = (struct region){
        round(json_number(clip, "x", 0)), round(json_number(clip, "y", 0)),
        round(json_number(clip, "width", 0)), round(json_number(clip, "height", 0))};
    settings->scroll = json_true(capture->body, "scrollPage");
    settings->max_height = HEIGHT_MAX;
    if (settings->full_page + (settings->selector != NULL) + (clip != NULL) > 1)
        return fail(ERROR_INPUT, "only one of selector, %s.fullPage and %s.clip can be used", name,
                    name);
    if (clip && cJSON_IsFalse(json_get(given, "captureBeyondViewport")) &&
        (settings->clip = region_overlap(settings->clip, screen)).width == 0)
        return fail(ERROR_INPUT,
                    "%s.clip is outside the viewport, and captureBeyondViewport is false", name);
    return 0;
}

static int read_picture(struct capture *capture, const cJSON *given, const char *name)
{
    struct shot_settings *settings = &capture->settings;
    enum format format = json_is(given, "type", "jpeg")   ? FORMAT_JPEG
                         : json_is(given, "type", "webp") ? FORMAT_WEBP
                                                          : FORMAT_PNG;
    cJSON *params = json_object(capture->hooks.params, "Page.captureScreenshot");

    settings->formats |= 1 << format;
    settings->quality = json_int(given, "quality", settings->quality);
    settings->transparent = json_true(given, "omitBackground");
    json_set(params, "optimizeForSpeed", cJSON_CreateBool(json_true(given, "optimizeForSpeed")));
    if (json_get(given, "clip.scale"))
        json_set(params, "clip", json_make("{'scale':%j}", json_get(given, "clip.scale")));
    if (format == FORMAT_PNG && json_get(given, "quality"))
        return fail(ERROR_INPUT, "%s.quality needs the type jpeg or webp", name);
    if (format == FORMAT_JPEG && settings->transparent)
        return fail(ERROR_INPUT, "%s.omitBackground needs the type png or webp", name);
    if (capture->route == ROUTE_SNAPSHOT && json_is(given, "encoding", "binary"))
        return fail(ERROR_INPUT, "%s.encoding can only be base64 in a snapshot", name);
    return read_region(capture, given, name);
}

/* A bare number is in pixels. */
static int read_length(const cJSON *given, const char *name, const char *path, double *inches)
{
    const cJSON *value = json_get(given, path);
    const char *text = cJSON_IsString(value) ? value->valuestring : "";
    AUTO_FREE char *length =
        cJSON_IsNumber(value)
            ? xformat("%.4fpx", value->valuedouble)
            : xformat("%s%s", text, text[strspn(text, "0123456789.")] ? "" : "px");
    struct margins read;

    if (!value)
        return 0;
    if (strpbrk(length, ", ") || paper_read_margins(length, &read) < 0)
        return fail(ERROR_INPUT, "%s.%s must be a length of up to 200in, in px, in, cm or mm", name,
                    path);
    *inches = read.top;
    return 0;
}

static int read_paper(const cJSON *given, const char *name, cJSON *params)
{
    struct paper paper;
    struct margins margins = {0};

    if (paper_read(json_string(given, "format", "letter"), &paper) < 0)
        return fail(ERROR_INPUT, "%s.format must be a0 to a6, letter, legal, tabloid or ledger",
                    name);
    struct paper sides = paper;
    if (read_length(given, name, "width", &sides.width) < 0 ||
        read_length(given, name, "height", &sides.height) < 0 ||
        read_length(given, name, "margin.top", &margins.top) < 0 ||
        read_length(given, name, "margin.right", &margins.right) < 0 ||
        read_length(given, name, "margin.bottom", &margins.bottom) < 0 ||
        read_length(given, name, "margin.left", &margins.left) < 0)
        return -1;
    if (!json_get(given, "format")) /* which comes first, as it does in Puppeteer */
        paper = sides;
    bool turned = json_true(given, "landscape");
    if (margins.left + margins.right >= (turned ? paper.height : paper.width) ||
        margins.top + margins.bottom >= (turned ? paper.width : paper.height))
        return fail(ERROR_INPUT, "%s.margin leaves no room on the paper", name);
    AUTO_JSON cJSON *sizes = json_make("{'paperWidth':%f,'paperHeight':%f,'marginTop':%f,'"
                                       "marginRight':%f,'marginBottom':%f,'marginLeft':%f}",
                                       paper.width, paper.height, margins.top, margins.right,
                                       margins.bottom, margins.left);
    json_merge(params, sizes);
    return 0;
}

static int read_pdf(struct capture *capture, const cJSON *given, const char *name)
{
    cJSON *params = json_make(
        "{'landscape':%b,'printBackground':%b,'preferCSSPageSize':%b,'displayHeaderFooter':%b,"
        "'headerTemplate':%s,'footerTemplate':%s,'pageRanges':%s,'scale':%f,"
        "'generateTaggedPDF':%b,'generateDocumentOutline':%b}",
        json_true(given, "landscape"), json_true(given, "printBackground"),
        json_true(given, "preferCSSPageSize"), json_true(given, "displayHeaderFooter"),
        json_string(given, "headerTemplate", ""), json_string(given, "footerTemplate", ""),
        json_string(given, "pageRanges", ""), json_number(given, "scale", 1),
        !cJSON_IsFalse(json_get(given, "tagged")) || json_true(given, "outline"),
        json_true(given, "outline"));

    json_set(capture->hooks.params, "Page.printToPDF", params);
    capture->settings.formats = 1 << FORMAT_PDF;
    capture->settings.one_sheet = json_true(given, "fullPage");
    if (capture->settings.one_sheet &&
        (json_get(given, "height") || json_get(given, "format") || json_true(given, "landscape")))
        return fail(ERROR_INPUT, "%s.fullPage cannot be used with height, format or landscape",
                    name);
    capture->settings.as_is = cJSON_IsFalse(json_get(given, "waitForFonts"));
    if (json_true(given, "omitBackground"))
        capture_set_up(capture, "omitBackground", "Emulation.setDefaultBackgroundColorOverride",
                       json_make("{'color':{'r':0,'g':0,'b':0,'a':0}}"), false);
    return read_paper(given, name, params);
}

int capture_translate_drawing(struct capture *capture)
{
    const cJSON *given = capture_options(capture);
    const char *name = capture_options_name(capture);

    if (json_get(capture->body, "emulateMediaType"))
        capture->settings.media =
            json_is(capture->body, "emulateMediaType", "print") ? MEDIA_PRINT : MEDIA_SCREEN;
    if (read_viewport(capture) < 0)
        return -1;
    if (capture->route == ROUTE_PDF)
        return read_pdf(capture, given, name);
    return capture->parts & PART_PICTURE ? read_picture(capture, given, name) : 0;
}
