/*
 * What can still be had of a page whose request has failed. Every step here may fail in its turn,
 * and then the evidence has only less in it.
 */
#include "base/wait.h"
#include "shot/page.h"

static bool has_ended(enum error_code code)
{
    return code == ERROR_CRASHED || code == ERROR_LOST || code == ERROR_MEMORY ||
           code == ERROR_PROTOCOL || code == ERROR_VMM;
}

/* The page is interrupted only if it does not answer, since --keep-failed should leave it as it is.
 */
static bool hear_console(struct page *page, double patience)
{
    int id = page_send(page, "Runtime.enable", NULL);
    AUTO_JSON cJSON *reply = page_await_until(page, id, deadline_in(patience / 4));

    if (reply || error_code() != ERROR_TIMEOUT)
        return reply;
    page_interrupt(page);
    reply = page_await_until(page, id, deadline_in(patience / 2));
    return reply;
}

/* A document that is still waiting for its styles is not drawn until it is stopped. */
static void take_picture(struct page *page, bool timed_out, double patience)
{
    struct buf *file = &page->shot->output[FORMAT_JPEG];

    if (timed_out)
        page_interrupt(page);
    if (!page->navigation.shown.parsed_at)
        cJSON_Delete(script_call(page, "waits.beginDrawing", NULL));
    page->deadline = deadline_in(patience);
    page->formats = 1 << FORMAT_JPEG;
    if (picture_capture(page) < 0)
        buf_free(file);
}

void evidence_gather(struct page *page, bool timed_out)
{
    static const char *const of_a_capture[] = {"title", "eval", "navigation", "partial",
                                               "unsettled"};
    struct shot *shot = page->shot;
    struct error cause = error_save();
    bool wanted = page->settings->evidence, shown = page->navigation.commits > 0;
    double patience = wanted ? shot->grace : shot->grace / 5;

    for (int i = 0; i < FORMAT_COUNT; i++)
        buf_free(&shot->output[i]);
    page->deadline = deadline_in(patience);
    page->unanswering =
        !page->session || has_ended(cause.code) || (shown && !hear_console(page, patience));
    if (!page->unanswering)
        report_take_certificate(page, report_ask_certificate(page));
    if (wanted && shown && !page->unanswering && !page->navigation.shown.failure)
        take_picture(page, timed_out, patience);
    page->deadline = deadline_in(shot->grace);
    if (wanted && page->session && har_capture(page) < 0) {
        page->unanswering = true;
        har_capture(page);
    }
    page->deadline =
        deadline_in(has_ended(cause.code) && cause.code != ERROR_CRASHED ? 0 : shot->grace);
    keep_downloads(page);
    shot->evidence = report_result(page);
    for (size_t i = 0; i < COUNT(of_a_capture); i++)
        json_remove(shot->evidence, of_a_capture[i]);
    error_restore(&cause);
}
