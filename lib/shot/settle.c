/* Waiting, within a bound, until a page's picture no longer changes. js/settle.js does the work. */
#include "base/embed.h"
#include "base/wait.h"
#include "shot/page.h"

EMBED(restless_js, "lib/shot/js/restless.js");

static void report(struct page *page, const char *name)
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
            page->unsettled = true;
            page_warn(page, "the page had not come to rest: %s", reasons[i][1]);
        }
    }
}

/* A clone's browser is started with no smooth scrolling. */
static bool may_slide(const struct page *page)
{
    return page->shot->own_context;
}

/* A page that breaks the question is taken to say yes. */
static int is_restless(struct page *page)
{
    AUTO_FREE char *question = xformat("%s(%d)", restless_js, may_slide(page));
    AUTO_JSON cJSON *answer = script_await(page, script_send(page, question));

    return !answer && error_code() != ERROR_SCRIPT ? -1 : !cJSON_IsFalse(answer);
}

int settle_page(struct page *page)
{
    if (page->settings->as_is || page->partial || !(page->formats & FORMATS_DRAWN))
        return 0;
    int restless = is_restless(page);
    if (restless <= 0)
        return restless;

    bool missed = false;
    cJSON *options = json_make(
        "{'ms':%f,'maySlide':%b,'region':%b,'paper':%b}", page_patience(page) * 1e3 / 2,
        may_slide(page), shot_has_region(page->settings), (page->formats & 1 << FORMAT_PDF) != 0);
    AUTO_JSON cJSON *names = frames_visit(page, "settle.everywhere", options, &missed);
    AUTO_STRINGS struct strings left = {0};

    json_to_strings(names, &left);
    STRINGS_EACH (name, left)
        report(page, name);
    if (missed)
        report(page, "frames");
    return names ? 0 : -1;
}

static bool awaits_picture(const struct request_log *log, double since)
{
    for (size_t i = 0; i < log->open_count; i++)
        if (log->open[i].kind == REQUEST_DRAWN && log->open[i].began >= since)
            return true;
    return false;
}

int settle_requests(struct page *page, double since)
{
    double until = deadline_in(page_patience(page));

    while (!page->partial && awaits_picture(&page->log, since)) {
        if (page_step(page, until) == 0)
            continue;
        if (!page_time_is_up(page, until))
            return -1;
        report(page, "requests");
        break;
    }
    return 0;
}
