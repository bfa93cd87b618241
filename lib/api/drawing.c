#include "api/drawing.h"

#include <math.h>

enum { SIDE_MAX = 8192, HEIGHT_MAX = 65500 };

static int read_viewport(struct capture_request *asked)
{
    const cJSON *given = json_get(asked->body, "viewport");
    struct tab_settings *tab = &asked->settings.tab;
    struct screen *screen = &tab->screen;
    bool small = asked->dialect == DIALECT_BROWSERLESS;
    double density = json_number(given, "deviceScaleFactor", 0);
    double zoom = json_number(capture_options(asked), "clip.scale", 1);

    density = density > 0 ? density : 1;
    *screen = (struct screen){json_int(given, "width", small ? 800 : 1920),
                              json_int(given, "height", small ? 600 : 1080), density * zoom};
    if (screen->scale < 0.1 ||
        MAX(screen->width, screen->height) * MAX(screen->scale, density) > SIDE_MAX)
        return fail(ERROR_INPUT,
                    "the viewport, times its deviceScaleFactor and any clip.scale, may be at most "
                    "%d on a side, and at least a tenth of its size",
                    SIDE_MAX);
    tab->zoom = zoom;
    tab->turned = json_true(given, "isLandscape");
    tab->mobile_layout = json_true(given, "isMobile");
    tab->touch = json_true(given, "hasTouch");
    return 0;
}

static int read_region(struct capture_request *asked, const cJSON *given, const char *name)
{
    struct shot_settings *settings = &asked->settings;
    const cJSON *clip = json_get(given, "clip");
    struct rect screen = {0, 0, settings->tab.screen.width, settings->tab.screen.height};

    settings->capture.full_page = json_true(given, "fullPage");
    settings->capture.selector = xstrdup_or_null(json_string(asked->body, "selector", NULL));
    settings->capture.clip =
        (struct rect){round(json_number(clip, "x", 0)), round(json_number(clip, "y", 0)),
                      round(json_number(clip, "width", 0)), round(json_number(clip, "height", 0))};
    settings->scroll = json_true(asked->body, "scrollPage");
    settings->capture.max_height = HEIGHT_MAX;
    if (settings->capture.full_page + (settings->capture.selector != NULL) + (clip != NULL) > 1)
        return fail(ERROR_INPUT, "only one of selector, %s.fullPage and %s.clip can be used", name,
                    name);
    if (clip && cJSON_IsFalse(json_get(given, "captureBeyondViewport")) &&
        (settings->capture.clip = rect_overlap(settings->capture.clip, screen)).width == 0)
        return fail(ERROR_INPUT,
                    "%s.clip is outside the viewport, and captureBeyondViewport is false", name);
    return 0;
}

static int read_picture(struct capture_request *asked, const cJSON *given, const char *name)
{
    struct shot_settings *settings = &asked->settings;
    enum format format = json_is(given, "type", "jpeg")   ? FORMAT_JPEG
                         : json_is(given, "type", "webp") ? FORMAT_WEBP
                                                          : FORMAT_PNG;

    settings->capture.formats |= 1 << format;
    settings->capture.quality = json_int(given, "quality", settings->capture.quality);
    settings->capture.transparent = json_true(given, "omitBackground");
    settings->capture.packs_lightly = json_true(given, "optimizeForSpeed");
    if (format == FORMAT_PNG && json_get(given, "quality"))
        return fail(ERROR_INPUT, "%s.quality needs the type jpeg or webp", name);
    if (format == FORMAT_JPEG && settings->capture.transparent)
        return fail(ERROR_INPUT, "%s.omitBackground needs the type png or webp", name);
    if (asked->route == ROUTE_SNAPSHOT && json_is(given, "encoding", "binary"))
        return fail(ERROR_INPUT, "%s.encoding can only be base64 in a snapshot", name);
    return read_region(asked, given, name);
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

static int read_paper(const cJSON *given, const char *name, struct print_settings *print)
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
    if (!json_get(given, "format")) /* a format wins over these, as it does in Puppeteer */
        paper = sides;
    bool turned = json_true(given, "landscape");
    if (margins.left + margins.right >= (turned ? paper.height : paper.width) ||
        margins.top + margins.bottom >= (turned ? paper.width : paper.height))
        return fail(ERROR_INPUT, "%s.margin leaves no room on the paper", name);
    print->paper = paper;
    print->margins = margins;
    return 0;
}

static int read_pdf(struct capture_request *asked, const cJSON *given, const char *name)
{
    struct print_settings *print = &asked->settings.capture.print;
    bool decorated = json_true(given, "displayHeaderFooter"), outline = json_true(given, "outline");

    *print = (struct print_settings){
        .prefers_own_paper = json_true(given, "preferCSSPageSize"),
        .turned = json_true(given, "landscape"),
        .one_sheet = json_true(given, "fullPage"),
        .background = json_true(given, "printBackground"),
        .outline = outline,
        .tags = cJSON_IsFalse(json_get(given, "tagged")) && !outline ? TAGS_OFF : TAGS_ON,
        .scale = json_number(given, "scale", 1),
        .pages = xstrdup(json_string(given, "pageRanges", "")),
        .header = decorated ? xstrdup(json_string(given, "headerTemplate", "")) : NULL,
        .footer = decorated ? xstrdup(json_string(given, "footerTemplate", "")) : NULL,
        .bare_templates = true};
    asked->settings.capture.formats = 1 << FORMAT_PDF;
    if (print->one_sheet &&
        (json_get(given, "height") || json_get(given, "format") || json_true(given, "landscape")))
        return fail(ERROR_INPUT, "%s.fullPage cannot be used with height, format or landscape",
                    name);
    asked->settings.capture.as_is = cJSON_IsFalse(json_get(given, "waitForFonts"));
    asked->settings.tab.clear_background = json_true(given, "omitBackground");
    return read_paper(given, name, print);
}

int drawing_translate(struct capture_request *asked)
{
    const cJSON *given = capture_options(asked);
    const char *name = capture_options_name(asked);

    if (json_get(asked->body, "emulateMediaType"))
        asked->settings.tab.media =
            json_is(asked->body, "emulateMediaType", "print") ? MEDIA_PRINT : MEDIA_SCREEN;
    if (read_viewport(asked) < 0)
        return -1;
    if (asked->route == ROUTE_PDF)
        return read_pdf(asked, given, name);
    return asked->parts & PART_PICTURE ? read_picture(asked, given, name) : 0;
}
