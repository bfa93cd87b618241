#include "shot/scroll.h"

#include "base/text.h"
#include "base/wait.h"
#include "tab/cut.h"
#include "tab/frames.h"
#include "tab/script.h"

struct scrolling {
    struct tab *tab;
    int limit;
    double until;              /* the rest of the request's time is for its capture */
    double stepped;            /* when the last step began */
    struct strings background; /* the paths that were being asked for then */
};

static char *path_of(const char *url)
{
    return xstrndup(url, strcspn(url, "?"));
}

/* The log takes a feed for a poll once it has been slow twice. */
static bool is_by_script(const struct request_log *log, const struct open_request *request)
{
    return request->kind == REQUEST_SCRIPT || (request->kind == REQUEST_STREAM && log->polled &&
                                               starts_with(request->url, log->polled));
}

static void begin_step(struct scrolling *self)
{
    const struct request_log *log = tab_log(self->tab);

    self->stepped = now_ms();
    strings_free(&self->background);
    for (size_t i = 0; i < log->open_count; i++)
        if (is_by_script(log, &log->open[i]))
            strings_add(&self->background, path_of(log->open[i].url));
}

/* A long poll is always under way, so one that is renewed during a step was not woken by it. */
static bool was_woken(const struct scrolling *self, const struct open_request *request)
{
    AUTO_FREE char *path = path_of(request->url);

    return request->began >= self->stepped && !strings_have(&self->background, path);
}

/* Until when to wait for those that began by `before`. The ones that were not woken get less time.
 */
static double patient_until(const struct scrolling *self, bool all, double before, double ms)
{
    const struct request_log *log = tab_log(self->tab);
    double until = 0;

    ARRAY_EACH (each, log->open, log->open_count)
        if (is_by_script(log, each) && each->began <= before)
            until = MAX(until, was_woken(self, each) ? each->began + ms
                               : all                 ? each->began + ms / 4
                                                     : 0);
    return MIN(until, self->until);
}

/* Returns whether there were any. */
static int await_requests(struct scrolling *self, bool all)
{
    struct tab *tab = self->tab;
    double began = now_ms(), ms = tab_spare_seconds(tab) * 1e3, until;
    bool any = tab_log(tab)->last_ended >= self->stepped;

    while ((until = patient_until(self, all, began, ms)) > now_ms()) {
        any = true;
        if (tab_step(tab, until) < 0 && !tab_time_is_up(tab, until))
            return -1;
    }
    if (patient_until(self, false, began, ms) > 0)
        cut_because(tab, "%s gave up waiting for a request that it woke",
                    tab_settings(tab)->names->scroll);
    return any;
}

static void explain(struct tab *tab, const char *reason, int limit)
{
    const struct setting_names *names = tab_settings(tab)->names;

    if (!strcmp(reason, "limit"))
        cut_because(tab, "%s stopped after %d pixels%s%s", names->scroll, limit,
                    names->max_height ? "; raise " : "", names->max_height ?: "");
    else if (!strcmp(reason, "time"))
        cut_because(tab, "%s ran out of time before the end of the page; raise %s", names->scroll,
                    names->timeout);
    else if (!strcmp(reason, "loading"))
        cut_because(tab, "the end of the page still showed that it was loading");
    else if (!strcmp(reason, "columns"))
        cut_because(
            tab, "a grid holds only the columns that are in sight, and not all could be gathered");
    else
        cut_because(tab,
                    "a list holds only the rows that are in sight, and not all could be gathered");
}

static int scroll_frame(struct scrolling *self, struct page_frame *frame, int depth, bool small);

/* A frame that fails or hangs costs only its own part. */
static int scroll_inner(struct scrolling *self, const struct page_frame *parent, int depth,
                        bool small)
{
    struct tab *tab = self->tab;
    double until = deadline_in(tab_spare_seconds(tab));

    if (now_ms() >= self->until) {
        explain(tab, "time", self->limit);
        return 0;
    }
    if (depth > FRAMES_DEPTH_MAX) {
        cut_because(tab, "there are more than %d levels of frames", FRAMES_DEPTH_MAX);
        return 0;
    }
    struct page_frame *frame = frames_enter(tab, parent, until);
    if (frame && scroll_frame(self, frame, depth, small) == 0)
        return 0;
    if (error_code() != ERROR_BROWSER && error_code() != ERROR_SCRIPT &&
        !tab_time_is_up(tab, until))
        return -1;
    cut_because(tab, "%s could not go through a frame, which did not answer or went away",
                tab_settings(tab)->names->scroll);
    return 0;
}

/* A `small` frame is given less time to show that more is coming. */
static int scroll_frame(struct scrolling *self, struct page_frame *frame, int depth, bool small)
{
    AUTO_JSON cJSON *pause = NULL;
    AUTO_STRINGS struct strings reasons = {0};
    int awaited = 0;

    for (bool first = true; awaited >= 0 && (first || json_get(pause, "awaits")); first = false) {
        begin_step(self);
        cJSON_Delete(pause);
        if (depth)
            frame->until = deadline_in(tab_spare_seconds(self->tab));
        pause = script_call_in(
            self->tab, frame, "scroll.advance",
            json_make("{'first':%b,'limit':%d,'late':%b,'awaited':%b,'small':%b}", first,
                      self->limit, now_ms() >= self->until, awaited > 0, small));
        if (json_is(pause, "awaits", "frame"))
            awaited = scroll_inner(self, frame, depth + 1, json_true(pause, "small"));
        else if (json_get(pause, "awaits"))
            awaited = await_requests(self, json_is(pause, "awaits", "all"));
        else
            awaited = pause ? 0 : -1;
    }
    json_to_strings(json_get(pause, "cut"), &reasons);
    STRINGS_EACH (reason, reasons)
        explain(self->tab, reason, self->limit);
    return MIN(awaited, 0);
}

int scroll_through(struct tab *tab, int limit)
{
    double began = now_ms();
    struct scrolling self = {tab, limit, began + (tab_deadline(tab) - began) * 2 / 3};
    int result = scroll_frame(&self, tab_frames(tab)->each, 0, false);

    strings_free(&self.background);
    return result < 0 ? script_outcome(NULL, tab_settings(tab)->names->scroll) : 0;
}
