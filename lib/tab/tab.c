#include "tab/tab.h"

#include "base/text.h"
#include "base/url_compare.h"
#include "base/wait.h"
#include "tab/frame_clock.h"

#include <stdarg.h>
#include <stdio.h>

enum { WARNINGS_MAX = 20, SPARE_SECONDS = 10, PIECE_BYTES = MIB, LISTENERS_MAX = 16 };

struct tab {
    struct cdp *cdp;
    struct tab *opener; /* of a pop-up */
    struct tab_settings settings;
    struct address address;
    double deadline, grace;
    char *id, *session, *context, *agent;

    struct listener {
        tab_listener *hear;
        void *context;
    } listeners[LISTENERS_MAX];
    size_t listener_count;

    struct navigation navigation;
    struct request_log log;
    struct downloads downloads;
    struct frame_list frames;
    struct frame_clock clock;
    int pinned;
    unsigned flags;
    struct strings warnings;
};

struct tab *tab_new(struct cdp *cdp, const struct tab_settings *settings, const char *url,
                    double deadline, double grace)
{
    struct tab *tab = xalloc(sizeof *tab);

    *tab = (struct tab){cdp, NULL, *settings, .deadline = deadline, .grace = grace};
    request_log_begin(&tab->log, settings->keeps_exchanges);
    if (address_read(&tab->address, url, &settings->secrets) < 0)
        tab_free(TAKE(tab));
    return tab;
}

struct tab *tab_new_popup(struct tab *opener, const char *id, const char *session)
{
    struct tab *tab =
        tab_new(opener->cdp, &opener->settings, "about:blank", opener->deadline, opener->grace);

    tab->opener = opener;
    tab->id = xstrndup(id, CDP_ID_MAX);
    tab->session = xstrndup(session, CDP_ID_MAX);
    tab->navigation = (struct navigation){.commits = 1, .blank = true};
    return tab;
}

static enum frame_pace pace_of(const struct tab *tab)
{
    if (!tab->navigation.commits)
        return PACE_NONE;
    return tab->pinned || tab->navigation.shown.loaded ? PACE_SCREEN : PACE_LOADING;
}

static int on_event(void *context, const cJSON *event)
{
    struct tab *tab = context;
    const char *method = json_string(event, "method", "");
    const char *session = json_string(event, "sessionId", "");
    const cJSON *params = json_get(event, "params");

    if (!strcmp(method, "Target.detachedFromTarget") && json_is(params, "sessionId", tab->session))
        return fail(ERROR_CRASHED, "the tab was closed");
    frame_clock_event(&tab->clock, method, params);
    for (size_t i = tab->listener_count; i--;)
        if (tab->listeners[i].hear(tab->listeners[i].context, method, event))
            return 0;
    request_log_event(&tab->log, session, method, params);
    const char *surplus = downloads_event(&tab->downloads, method, params);
    if (surplus && tab->downloads.folder)
        cdp_post(tab->cdp, NULL, "Browser.cancelDownload",
                 tab_in_context(tab, json_make("{'guid':%s}", surplus)));
    if (!strcmp(method, "Page.javascriptDialogOpening") && !tab->settings.is_current)
        cdp_post(tab->cdp, session, "Page.handleJavaScriptDialog",
                 json_make("{'accept':%b}", json_is(params, "type", "beforeunload")));
    if (strcmp(session, tab->session) != 0)
        return 0;
    if (!strcmp(method, "Inspector.targetCrashed"))
        return fail(ERROR_CRASHED, "the page's renderer crashed, or ran out of memory");
    navigation_event(&tab->navigation, tab->id, method, params);
    return 0;
}

void tab_bind(struct tab *tab, const char *id, const char *session)
{
    tab->id = xstrdup(id);
    tab->session = xstrdup(session);
    tab->cdp->on_event = on_event;
    tab->cdp->context = tab;
}

void tab_set_on_demand(struct tab *tab)
{
    frame_clock_start(&tab->clock, tab->cdp, tab->session);
}

void tab_set_context(struct tab *tab, const char *context)
{
    tab->context = xstrdup(context);
}

void tab_set_agent(struct tab *tab, const char *agent)
{
    tab->settings.user_agent = tab->agent = xstrdup(agent);
}

void tab_free(struct tab *tab)
{
    if (!tab)
        return;
    char *texts[] = {tab->id, tab->session, tab->context, tab->agent};
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
    if (!tab->opener)
        tab->cdp->on_event = NULL;
    frame_clock_free(&tab->clock);
    address_free(&tab->address);
    navigation_free(&tab->navigation);
    request_log_free(&tab->log);
    downloads_free(&tab->downloads);
    frame_list_free(&tab->frames);
    strings_free(&tab->warnings);
    free(tab);
}

struct cdp *tab_cdp(const struct tab *tab)
{
    return tab->cdp;
}

const struct tab_settings *tab_settings(const struct tab *tab)
{
    return &tab->settings;
}

const char *tab_id(const struct tab *tab)
{
    return tab->id;
}

const char *tab_session(const struct tab *tab)
{
    return tab->session;
}

const char *tab_context(const struct tab *tab)
{
    return tab->context;
}

const char *tab_url(const struct tab *tab)
{
    return tab->address.url;
}

const struct local *tab_local(const struct tab *tab)
{
    return &tab->address.local;
}

const struct secret *tab_url_auth(const struct tab *tab)
{
    return tab->address.auth.name ? &tab->address.auth : NULL;
}

struct navigation *tab_navigation(struct tab *tab)
{
    return &tab->navigation;
}

struct request_log *tab_log(struct tab *tab)
{
    return &tab->log;
}

struct downloads *tab_downloads(struct tab *tab)
{
    return &tab->downloads;
}

struct frame_list *tab_frames(struct tab *tab)
{
    if (!tab->frames.count)
        frame_list_add(&tab->frames, tab->id, tab->session);
    return &tab->frames;
}

cJSON *tab_in_context(const struct tab *tab, cJSON *params)
{
    if (tab->context)
        json_set_string(params, "browserContextId", tab->context);
    return params;
}

/* After about:blank, the first URL counts: only the user's steps and scripts can have chosen it. */
char *tab_home(const struct tab *tab)
{
    return url_origin(tab->navigation.blank ? tab->navigation.first_url ?: "" : tab->address.url);
}

bool tab_may_give(const struct tab *tab, const struct secret *secret, const char *url)
{
    AUTO_FREE char *home =
        tab->navigation.blank && !tab->navigation.first_url ? url_origin(url) : tab_home(tab);
    return secret_may_go(&tab->settings.secrets, secret, home, url);
}

void tab_listen(struct tab *tab, tab_listener *listener, void *context)
{
    if (tab->listener_count == LISTENERS_MAX)
        abort();
    tab->listeners[tab->listener_count++] = (struct listener){listener, context};
}

void tab_stop_listening(struct tab *tab, const void *context)
{
    size_t kept = 0;

    for (size_t i = 0; i < tab->listener_count; i++)
        if (tab->listeners[i].context != context)
            tab->listeners[kept++] = tab->listeners[i];
    tab->listener_count = kept;
}

int tab_send(struct tab *tab, const char *method, cJSON *params)
{
    return cdp_send(tab->cdp, tab->session, method, params);
}

void tab_post(struct tab *tab, const char *method, cJSON *params)
{
    cdp_post(tab->cdp, tab->session, method, params);
}

cJSON *tab_await_until(struct tab *tab, int id, double until)
{
    while (!cdp_answered(tab->cdp, id))
        if (tab_step(tab, until) < 0)
            return NULL;
    return cdp_await(tab->cdp, id, tab->deadline);
}

cJSON *tab_await(struct tab *tab, int id)
{
    return tab_await_until(tab, id, tab->deadline);
}

cJSON *tab_call(struct tab *tab, const char *method, cJSON *params)
{
    return tab_await(tab, tab_send(tab, method, params));
}

char *tab_ask(struct tab *tab, const char *session, const char *method, cJSON *params,
              const char *path, double until)
{
    AUTO_JSON cJSON *result =
        tab_await_until(tab, cdp_send(tab->cdp, session, method, params), until);
    const char *text = json_string(result, path, NULL);

    if (result && !text)
        error_set(ERROR_BROWSER, "the browser's answer to %s has no %s", method, path);
    return text ? xstrndup(text, REQUEST_LOG_TEXT_MAX) : NULL;
}

char *tab_attach(struct tab *tab, const char *target)
{
    return tab_ask(tab, NULL, "Target.attachToTarget",
                   json_make("{'targetId':%s,'flatten':true}", target), "sessionId", NO_DEADLINE);
}

int tab_navigate(struct tab *tab)
{
    cJSON *params = json_make("{'url':%s}", tab->address.url);

    if (tab->settings.referrer)
        json_set_string(params, "referrer", tab->settings.referrer);
    if (tab->settings.referrer_policy)
        json_set_string(params, "referrerPolicy", tab->settings.referrer_policy);
    tab->navigation.blank = !strcmp(tab->address.url, "about:blank");
    frame_clock_navigate(&tab->clock);
    return tab_send(tab, "Page.navigate", params);
}

/*
 * With no script running, Runtime.terminateExecution would kill the next one, which may be ours. So
 * a dummy script follows it.
 */
void tab_interrupt(struct tab *tab)
{
    if (tab->settings.is_current)
        return;
    tab_post(tab, "Page.stopLoading", NULL);
    tab_post(tab, "Runtime.terminateExecution", NULL);
    tab_post(tab, "Runtime.evaluate", json_make("{'expression':'0'}"));
}

int tab_read_stream(struct tab *tab, const char *session, const char *handle, size_t limit,
                    struct buf *into)
{
    for (bool ended = false; !ended && into->length <= limit;) {
        AUTO_JSON cJSON *piece =
            cdp_call(tab_cdp(tab), session, "IO.read",
                     json_make("{'handle':%s,'size':%d}", handle, PIECE_BYTES), tab_deadline(tab));
        if (!piece)
            return -1;
        if (!json_true(piece, "base64Encoded"))
            json_string_bytes(json_string(piece, "data", ""), into);
        else if (base64_decode(json_string(piece, "data", ""), into) < 0)
            return -1;
        ended = json_true(piece, "eof");
    }
    return 0;
}

int tab_step(struct tab *tab, double until)
{
    if (tab->pinned && tab->pinned != tab->navigation.commits)
        return fail(ERROR_REDIRECTS, "the page went on to another");
    until = MIN(until, tab->deadline);
    if (tab->opener)
        return tab_step(tab->opener, until);
    for (double due; (due = frame_clock_run(&tab->clock, pace_of(tab))) < until;) {
        struct error last = error_save();
        int result = cdp_step(tab->cdp, due);
        if (result == 0 || error_code() != ERROR_TIMEOUT || now_ms() < due)
            return result;
        error_restore(&last);
    }
    return cdp_step(tab->cdp, until);
}

cJSON *tab_frame(struct tab *tab, const cJSON *screenshot)
{
    cJSON *result;

    if (!tab_is_on_demand(tab))
        return cJSON_CreateObject();
    frame_clock_wish(&tab->clock, screenshot);
    while (!(result = frame_clock_take_result(&tab->clock)) && tab_step(tab, NO_DEADLINE) == 0)
        continue;
    return result;
}

int tab_picture(struct tab *tab, const cJSON *params, struct buf *file)
{
    bool by_frame = tab_is_on_demand(tab);
    AUTO_JSON cJSON *reply = by_frame ? tab_frame(tab, params)
                                      : tab_call(tab, "Page.captureScreenshot", json_copy(params));

    return reply ? base64_decode(json_string(reply, by_frame ? "screenshotData" : "data", ""), file)
                 : -1;
}

bool tab_is_on_demand(const struct tab *tab)
{
    return tab->clock.cdp;
}

void tab_draw_all(struct tab *tab)
{
    frame_clock_draw(&tab->clock);
}

int tab_pause(struct tab *tab, double until)
{
    while (now_ms() < until)
        if (tab_step(tab, until) < 0 && !tab_time_is_up(tab, until))
            return -1;
    return 0;
}

bool tab_time_is_up(const struct tab *tab, double until)
{
    return error_code() == ERROR_TIMEOUT && now_ms() >= until && until < tab->deadline;
}

double tab_deadline(const struct tab *tab)
{
    return tab->deadline;
}

void tab_set_deadline(struct tab *tab, double deadline)
{
    tab->deadline = deadline;
}

double tab_spare_seconds(const struct tab *tab)
{
    return MIN(MAX(tab->grace, SPARE_SECONDS), (tab->deadline - now_ms()) / 3e3);
}

void tab_pin(struct tab *tab)
{
    tab->pinned = tab->navigation.commits;
}

void tab_unpin(struct tab *tab)
{
    tab->pinned = 0;
}

int tab_pinned(const struct tab *tab)
{
    return tab->pinned;
}

void tab_forget_document(struct tab *tab)
{
    tab_unpin(tab);
    frame_list_free(&tab->frames);
    tab->flags &= ~(unsigned)(TAB_CUT | TAB_UNSETTLED);
}

void tab_flag(struct tab *tab, enum tab_flag flag, bool condition)
{
    tab->flags |= condition ? flag : 0;
}

bool tab_has_flag(const struct tab *tab, enum tab_flag flag)
{
    return tab->flags & flag;
}

void tab_warn(struct tab *tab, const char *format, ...)
{
    char text[REQUEST_LOG_TEXT_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (tab->warnings.count < WARNINGS_MAX && !strings_have(&tab->warnings, text))
        strings_add(&tab->warnings, xstrdup(text));
}

const struct strings *tab_warnings(const struct tab *tab)
{
    return &tab->warnings;
}
