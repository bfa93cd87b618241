#include "capture/settle.h"

#include "base/embed.h"
#include "base/wait.h"
#include "tab/frames.h"
#include "tab/script.h"

EMBED(restless_js, "lib/shot/js/restless.js");

enum { SURFACE_FRAMES = 4 };

static void report(struct tab *tab, const char *name)
{
    static const char *const reasons[][2] = {
        {"fonts", "a font had not arrived"},
        {"scrolling", "it was still scrolling"},
        {"animations", "it starts one animation after another"},
        {"requests", "a picture or a frame had not arrived"},
        {"frames", "a frame did not answer"},
    };

    for (size_t i = 0; i < COUNT(reasons); i++) {
        if (!strcmp(name, reasons[i][0])) {
            tab_flag(tab, TAB_UNSETTLED, true);
            tab_warn(tab, "the page had not come to rest: %s", reasons[i][1]);
        }
    }
}

/* Only a browser given by --cdp may scroll smoothly, and only there do we make a context. */
static bool may_slide(const struct tab *tab)
{
    return tab_context(tab);
}

/* If the page makes our script throw, it is taken to be still changing. */
static int is_restless(struct tab *tab)
{
    AUTO_FREE char *question = xformat("%s(%d)", restless_js, may_slide(tab));
    AUTO_JSON cJSON *answer = script_await(tab, script_send(tab, question));

    return !answer && error_code() != ERROR_SCRIPT ? -1 : !cJSON_IsFalse(answer);
}

static bool awaits_picture(const struct request_log *log, double since, bool of_styles)
{
    for (size_t i = 0; i < log->open_count; i++)
        if (log->open[i].kind == REQUEST_DRAWN && log->open[i].began >= since &&
            (!of_styles || log->open[i].by_style))
            return true;
    return false;
}

static int await_pictures(struct tab *tab, double since, bool of_styles)
{
    double until = deadline_in(tab_spare_seconds(tab));

    while (!tab_has_flag(tab, TAB_PARTIAL) && awaits_picture(tab_log(tab), since, of_styles)) {
        if (tab_step(tab, until) == 0)
            continue;
        if (!tab_time_is_up(tab, until))
            return -1;
        report(tab, "requests");
        break;
    }
    return 0;
}

/* A video, or a canvas that a worker draws, is sent apart from its page, once that has been drawn.
 */
static int await_surfaces(struct tab *tab, const struct capture_settings *settings)
{
    if (!tab_is_on_demand(tab) || !(capture_formats(settings) & FORMATS_PICTURES))
        return 0;
    tab_draw_all(tab);
    AUTO_JSON cJSON *drawn = script_call(tab, "steps.pause", cJSON_CreateNumber(SURFACE_FRAMES));
    return drawn ? 0 : -1;
}

static int leave_unsettled(struct tab *tab, const struct capture_settings *settings)
{
    static const char question[] = "!!document.querySelector('video, canvas, iframe')";

    if (!tab_is_on_demand(tab))
        return 0;
    AUTO_JSON cJSON *has_any = script_await(tab, script_send(tab, question));
    if (!has_any && error_code() != ERROR_SCRIPT)
        return -1;
    return cJSON_IsFalse(has_any) ? 0 : await_surfaces(tab, settings);
}

static int bring_to_rest(struct tab *tab, const struct capture_settings *settings)
{
    int restless = is_restless(tab);

    if (restless <= 0)
        return restless;
    bool missed = false;
    cJSON *options =
        json_make("{'ms':%f,'maySlide':%b,'region':%b,'paper':%b}",
                  tab_spare_seconds(tab) * 1e3 / 2, may_slide(tab), capture_has_region(settings),
                  (capture_formats(settings) & 1 << FORMAT_PDF) != 0);
    AUTO_JSON cJSON *names = frames_visit(tab, "settle.everywhere", options, &missed);
    AUTO_STRINGS struct strings left = {0};

    json_to_strings(names, &left);
    STRINGS_EACH (name, left)
        report(tab, name);
    if (missed)
        report(tab, "frames");
    return !names ? -1 : strings_have(&left, "surfaces") ? await_surfaces(tab, settings) : 0;
}

/* A style sheet asks for a picture only once the page is laid out, which may be after its load. */
static int await_backgrounds(struct tab *tab)
{
    return tab_navigation(tab)->shown.loaded ? await_pictures(tab, 0, true) : 0;
}

int settle_page(struct tab *tab, const struct capture_settings *settings)
{
    if (tab_settings(tab)->is_current || !(capture_formats(settings) & FORMATS_DRAWN))
        return 0;
    if (settings->as_is || tab_has_flag(tab, TAB_PARTIAL))
        return leave_unsettled(tab, settings);
    return bring_to_rest(tab, settings) < 0 ? -1 : await_backgrounds(tab);
}

int settle_requests(struct tab *tab, double since)
{
    return await_pictures(tab, since, false);
}
