#include "shot/scroll.h"

#include "base/text.h"
#include "base/wait.h"
#include "tab/cut.h"
#include "tab/script.h"

struct scrolling {
    struct tab *tab;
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

    for (const struct open_request *each = log->open; each < log->open + log->open_count; each++)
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
    else
        cut_because(tab,
                    "a list holds only the rows that are in sight, and not all could be gathered");
}

int scroll_through(struct tab *tab, int limit)
{
    double began = now_ms();
    struct scrolling self = {tab, began + (tab_deadline(tab) - began) * 2 / 3};
    AUTO_JSON cJSON *pause = NULL;
    AUTO_STRINGS struct strings reasons = {0};
    int awaited = 0;

    for (bool first = true; awaited >= 0 && (first || json_get(pause, "awaits")); first = false) {
        begin_step(&self);
        cJSON_Delete(pause);
        pause = script_call(tab, "scroll.advance",
                            json_make("{'first':%b,'limit':%d,'late':%b,'awaited':%b}", first,
                                      limit, now_ms() >= self.until, awaited > 0));
        awaited = !pause ? -1
                  : json_get(pause, "awaits")
                      ? await_requests(&self, json_is(pause, "awaits", "all"))
                      : 0;
    }
    strings_free(&self.background);
    if (awaited < 0)
        return script_outcome(NULL, tab_settings(tab)->names->scroll);
    json_to_strings(json_get(pause, "cut"), &reasons);
    STRINGS_EACH (reason, reasons)
        explain(tab, reason, limit);
    return 0;
}
