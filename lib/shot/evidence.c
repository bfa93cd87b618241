#include "shot/evidence.h"

#include "base/wait.h"
#include "capture/download_files.h"
#include "capture/har.h"
#include "capture/screenshot.h"
#include "shot/report.h"
#include "shot/waits.h"

static bool has_ended(enum error_code code)
{
    return code == ERROR_CRASHED || code == ERROR_LOST || code == ERROR_MEMORY ||
           code == ERROR_PROTOCOL || code == ERROR_VMM;
}

/* --keep-failed should leave the page as it is, so it is interrupted only if it is silent. */
static bool hear_console(struct tab *tab, double seconds)
{
    int id = tab_send(tab, "Runtime.enable", NULL);
    AUTO_JSON cJSON *reply = tab_await_until(tab, id, deadline_in(seconds / 4));

    if (reply || error_code() != ERROR_TIMEOUT)
        return reply;
    tab_interrupt(tab);
    reply = tab_await_until(tab, id, deadline_in(seconds / 2));
    return reply;
}

/* A document that is still waiting for its styles is not drawn until it is stopped. */
static void take_picture(struct tab *tab, struct shot *shot, bool timed_out)
{
    struct capture_settings settings = shot->settings->capture;
    AUTO_LAYOUT struct layout *layout = layout_new(tab, &settings);

    if (timed_out)
        tab_interrupt(tab);
    waits_begin_drawing(tab);
    tab_set_deadline(tab, deadline_in(shot->grace));
    settings.formats = 1 << FORMAT_JPEG;
    settings.thumbnail = 0;
    if (screenshot_capture(tab, &settings, layout, shot->output) < 0)
        buf_free(&shot->output[FORMAT_JPEG]);
}

/* If the bodies cannot be had, the rest still can. */
static void take_har(struct tab *tab, struct shot *shot)
{
    if (har_capture(tab, "", &shot->needles, &shot->output[FORMAT_HAR]) == 0)
        return;
    tab_flag(tab, TAB_SILENT, true);
    har_capture(tab, "", &shot->needles, &shot->output[FORMAT_HAR]);
}

cJSON *evidence_gather(struct tab *tab, struct shot *shot, bool timed_out, const char *led_to)
{
    static const char *const of_a_capture[] = {"title", "eval", "navigation", "partial",
                                               "unsettled"};
    struct error cause = error_save();
    bool wanted = shot->settings->evidence, shown = tab_navigation(tab)->commits > 0;
    double seconds = wanted ? shot->grace : shot->grace / 5;

    for (int i = 0; i < FORMAT_COUNT; i++)
        buf_free(&shot->output[i]);
    tab_set_deadline(tab, deadline_in(seconds));
    bool silent = has_ended(cause.code) || (shown && !hear_console(tab, seconds));
    tab_flag(tab, TAB_SILENT, silent);
    if (!silent)
        report_take_certificate(tab, report_ask_certificate(tab));
    if (wanted && shown && !silent && !tab_navigation(tab)->shown.failure)
        take_picture(tab, shot, timed_out);
    tab_set_deadline(tab, deadline_in(shot->grace));
    if (wanted)
        take_har(tab, shot);
    tab_set_deadline(
        tab, deadline_in(has_ended(cause.code) && cause.code != ERROR_CRASHED ? 0 : shot->grace));
    download_files_read(tab, shot->downloads);
    cJSON *evidence = report_result(tab, NULL, NULL, led_to);
    for (size_t i = 0; i < COUNT(of_a_capture); i++)
        json_remove(evidence, of_a_capture[i]);
    error_restore(&cause);
    return evidence;
}
