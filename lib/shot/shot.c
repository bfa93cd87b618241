#include "shot/shot.h"

#include "base/text.h"
#include "base/wait.h"
#include "capture/documents.h"
#include "capture/download_files.h"
#include "capture/har.h"
#include "capture/screenshot.h"
#include "capture/settle.h"
#include "capture/storage.h"
#include "capture/warc.h"
#include "descriptor/descriptor.h"
#include "shot/body.h"
#include "shot/evidence.h"
#include "shot/load.h"
#include "shot/page_cache.h"
#include "shot/report.h"
#include "shot/retouch.h"
#include "shot/steps.h"
#include "shot/waits.h"
#include "tab/children.h"
#include "tab/current.h"
#include "tab/open.h"
#include "tab/script.h"

enum { VALUE_MAX = 8 * MIB };

struct run {
    struct shot *shot;
    const struct shot_settings *settings;
    struct tab *tab;
    struct storage *storage;
    struct steps *steps;
    struct interception *interception;
    struct children *children;
    struct page_cache *cache;
    bool scripted; /* --script-after may leave the page, and is not run again on the next */
    char *title;
    cJSON *value; /* of --eval */
};

/* An element named "title" hides the property. */
static const char read_title[] = "typeof document.title == 'string' ? document.title"
                                 " : Reflect.get(Document.prototype, 'title', document)";

static void time_as(struct run *run, const char *name)
{
    descriptor_time(run->shot->descriptor, name, &run->shot->clock);
}

static const char *refused_page(const struct run *run)
{
    return run->interception ? intercept_refused_page(run->interception) : NULL;
}

static int evaluate(struct run *run)
{
    const char *expression = run->settings->eval;
    struct tab *tab = run->tab;

    run->shot->phase = "script";
    cJSON_Delete(run->value);
    run->value = script_await(tab, script_send(tab, expression));
    if (!run->value && starts_with(error_message(), "SyntaxError: await is only valid")) {
        AUTO_FREE char *wrapped = xformat("(async () => (\n%s\n))()", expression);
        run->value = script_await(tab, script_send(tab, wrapped));
    }
    if (!run->value && error_code() == ERROR_BROWSER)
        error_recode(ERROR_SCRIPT);
    if (!run->value)
        return fail_context("--eval");
    AUTO_FREE char *printed = json_print(run->value);
    if (strlen(printed) > VALUE_MAX)
        return fail(ERROR_TOO_LARGE, "the value of --eval is larger than %zu MiB", VALUE_MAX / MIB);
    return 0;
}

static int capture(struct run *run)
{
    const struct capture_settings *settings = &run->settings->capture;
    struct shot *shot = run->shot;
    struct tab *tab = run->tab;
    AUTO_LAYOUT struct layout *layout = layout_new(tab, settings);

    for (int i = 0; i < FORMAT_COUNT; i++)
        buf_free(&shot->output[i]);

    if (retouch_hide_notices(tab, run->settings, true) < 0)
        return -1;

    /* The expression may measure the page, and may change it. */
    if (run->settings->eval && (settle_page(tab, settings) < 0 || evaluate(run) < 0))
        return -1;
    shot->phase = "capture";

    /* Enabling Runtime replays earlier console messages. Doing it sooner would slow the load. */
    tab_post(tab, "Runtime.enable", NULL);
    if (retouch_mask(tab, run->settings) < 0 || layout_arrange(layout) < 0)
        return -1;
    int asked = script_send(tab, read_title), certificate = report_ask_certificate(tab);
    if (screenshot_capture(tab, settings, layout, shot->output) < 0 || layout_restore(layout) < 0 ||
        retouch_unmask(tab, run->settings) < 0 || report_take_certificate(tab, certificate) < 0)
        return -1;
    AUTO_JSON cJSON *title = script_await(tab, asked);
    if (!title && error_code() != ERROR_SCRIPT)
        return -1;
    free(run->title);
    run->title = xstrndup(cJSON_IsString(title) ? title->valuestring : "", REQUEST_LOG_TEXT_MAX);
    if (shot->hooks.inspect && shot->hooks.inspect(shot->hooks.context, tab) < 0)
        return -1;
    return documents_capture(tab, settings, run->title, &shot->needles, shot->output);
}

static int act(struct run *run)
{
    if (steps_run(run->steps) < 0)
        return -1;
    if (!run->settings->script_after || run->scripted)
        return 0;
    run->scripted = true;
    run->shot->phase = "script";
    return waits_run_script(run->tab, run->settings->script_after);
}

static int prepare(struct run *run)
{
    struct shot *shot = run->shot;
    struct tab *tab = run->tab;

    shot->phase = "wait";
    /* What a page puts off until it is first shown must begin before anything is waited for. */
    AUTO_JSON cJSON *frame = waits_begin_drawing(tab) < 0 ? NULL : tab_frame(tab, NULL);
    if (!frame || (shot->hooks.prepare && shot->hooks.prepare(shot->hooks.context, tab) < 0) ||
        (!tab_has_flag(tab, TAB_PARTIAL) && act(run) < 0))
        return -1;
    shot->phase = "wait";
    return waits_run(tab, run->settings) < 0 ? -1 : load_check_url(tab, run->settings->expect_url);
}

/* Works on the document that is shown once the page has come to rest. */
static int attempt(struct run *run)
{
    run->shot->phase = "navigate";
    tab_forget_document(run->tab);
    int result = load_wait(run->tab, run->settings->wait, steps_done(run->steps)) < 0
                     ? -1
                     : load_check(run->tab, run->settings->fail_on_status);
    time_as(run, "navigate_ms");
    if (result < 0)
        return -1;
    tab_pin(run->tab);
    result = prepare(run);
    time_as(run, "wait_ms");
    if (result == 0)
        result = capture(run);
    time_as(run, "capture_ms");
    return result;
}

/* Whether the document that was worked on is gone, once any navigation under way has ended. */
static int was_replaced(struct tab *tab)
{
    while (tab_pinned(tab) == tab_navigation(tab)->commits &&
           navigation_pending(tab_navigation(tab)))
        if (tab_step(tab, NO_DEADLINE) < 0)
            return -1;
    return tab_pinned(tab) != tab_navigation(tab)->commits;
}

/* Commands fail in these ways when their document goes, sometimes just before the event says so. */
static bool may_be_replaced(void)
{
    enum error_code code = error_code();

    return code == ERROR_REDIRECTS || code == ERROR_BROWSER || code == ERROR_SCRIPT ||
           code == ERROR_SELECTOR || code == ERROR_ELSEWHERE;
}

/* load_wait() bounds the number of documents. */
static int follow(struct run *run)
{
    for (;;) {
        int result = attempt(run);
        if (!tab_pinned(run->tab) || (result < 0 && !may_be_replaced()))
            return result;
        int replaced = was_replaced(run->tab);
        if (replaced <= 0)
            return MIN(result, replaced);
    }
}

static bool timed_out(const struct tab *tab)
{
    return error_code() == ERROR_TIMEOUT && now_ms() >= tab_deadline(tab);
}

static bool shows_last_page(const struct run *run)
{
    return tab_navigation(run->tab)->commits &&
           steps_done(run->steps) == run->settings->steps.count;
}

static int take_what_is_there(struct run *run)
{
    tab_flag(run->tab, TAB_PARTIAL, true);
    tab_set_deadline(run->tab, deadline_in(run->shot->grace));
    navigation_abandon(tab_navigation(run->tab));
    tab_interrupt(run->tab);
    return follow(run);
}

/* The browser says that it is a download a moment before it says which. */
static int await_download(struct tab *tab)
{
    struct error cause = error_save();
    double until = deadline_in(tab_spare_seconds(tab));

    while (!tab_downloads(tab)->count && tab_step(tab, until) == 0)
        continue;
    return error_restore(&cause);
}

/* There is no page, so of the formats only the HAR and the WARC can be made. */
static int take_download(struct run *run)
{
    const struct download *first = tab_downloads(run->tab)->each;
    struct shot *shot = run->shot;

    shot->phase = "capture";
    shot->formats &= FORMATS_LOGGED;
    if (download_files_read(run->tab, shot->downloads) < 0)
        return -1;
    if (first->failure)
        return fail(!strcmp(first->failure, "too_large")    ? ERROR_TOO_LARGE
                    : !strcmp(first->failure, "unfinished") ? ERROR_TIMEOUT
                                                            : ERROR_NETWORK,
                    "%.200s: the download was not kept: %s", first->url, first->failure);
    if (shot->formats != capture_formats(&run->settings->capture))
        tab_warn(run->tab, "the URL is a download, so there is no page to capture");
    if (shot->formats & 1 << FORMAT_HAR &&
        har_capture(run->tab, "", &shot->needles, &shot->output[FORMAT_HAR]) < 0)
        return -1;
    return shot->formats & 1 << FORMAT_WARC ? warc_capture(run->tab, &shot->needles, shot->output)
                                            : 0;
}

static int navigate(struct tab *tab)
{
    int id = tab_navigate(tab);

    children_follow_new_tabs(tab);
    return load_await_start(tab, id);
}

static int load_and_capture(struct run *run)
{
    const struct shot_settings *settings = run->settings;
    struct shot *shot = run->shot;
    struct tab *tab = run->tab;

    if (shot->formats & 1 << FORMAT_BODY)
        return body_capture(tab, run->interception, settings->fail_on_status,
                            &shot->output[FORMAT_BODY]);
    if (!settings->tab.is_current && navigate(tab) < 0) {
        if (refused_page(run) && error_code() == ERROR_NETWORK) {
            shot->formats = 0;
            return 0;
        }
        if (error_code() == ERROR_DOWNLOAD)
            await_download(tab);
        return tab_downloads(tab)->count && settings->tab.keeps_downloads ? take_download(run) : -1;
    }
    int result = follow(run);
    if (result < 0 && timed_out(tab) && settings->best_effort && shows_last_page(run))
        result = take_what_is_there(run);
    tab_unpin(tab);
    if (result < 0 || download_files_read(tab, shot->downloads) < 0 ||
        (settings->save_state && storage_save(run->storage, &shot->state) < 0))
        return -1;
    page_cache_store(run->cache);
    time_as(run, "capture_ms");
    return 0;
}

/* Makes the most of the last error, and gathers the evidence. */
static int explain_failure(struct run *run)
{
    struct shot *shot = run->shot;
    struct tab *tab = run->tab;
    const struct document *shown = &tab_navigation(tab)->shown;
    bool late = timed_out(tab);

    if (late)
        load_explain_timeout(tab, shot->phase);
    if (tab_navigation(tab)->commits ? shown->failure && shown->status < 400 : late)
        shot->unreached = xstrdup(shown->url ?: tab_url(tab));
    /* What was waited for may never come because this is the wrong page. */
    if (late && shows_last_page(run) && !(shot->formats & 1 << FORMAT_BODY))
        load_check_url(tab, run->settings->expect_url);
    if (steps_blame(run->steps))
        shot->phase = "steps";
    if (error_code() == ERROR_TIMEOUT && shown->status >= 400)
        error_set(ERROR_TIMEOUT, "%s (the page has status %d)", error_message(), shown->status);
    tab_forget_document(tab);
    shot->evidence = evidence_gather(tab, shot, late, refused_page(run));
    AUTO_FREE char *message = local_restore(tab_local(tab), error_message());
    return fail(error_code(), "%s", message);
}

static int set_up(struct run *run)
{
    struct shot *shot = run->shot;
    struct tab *tab = run->tab;
    const cJSON *state = storage_given(run->storage);

    shot->needles = needles_choose(&run->settings->tab.secrets, state, tab_url(tab));
    needles_add_password(&shot->needles, tab_url_auth(tab) ? tab_url_auth(tab)->value : "");
    if (run->settings->tab.is_current)
        return current_bind(tab) < 0                         ? -1
               : capture_has_region(&run->settings->capture) ? current_check_device(tab)
                                                             : 0;
    AUTO_JSON cJSON *commands =
        tab_open(tab, &(struct tab_source){shot->target, shot->standby, shot->own_context}, state,
                 &shot->opened);
    if (!commands || page_cache_open(&run->cache, tab, run->settings, shot->descriptor) < 0)
        return -1;
    run->interception =
        intercept_begin(tab, commands, (struct page_bounds){shot->may_lead_to, shot->descriptor},
                        page_cache_answers(run->cache));
    if (setup_run(tab, commands) < 0)
        return -1;
    page_cache_listen(run->cache, tab);
    run->children = children_begin(tab, run->interception);
    download_files_begin(tab);
    return 0;
}

static int take(struct run *run)
{
    if (set_up(run) < 0)
        return -1;
    time_as(run, "attach_ms");
    run->shot->phase = "navigate";
    int result = load_and_capture(run);
    if (result == 0 || error_code() == ERROR_HTTP)
        json_set(run->shot->descriptor, "shot",
                 report_result(run->tab,
                               run->title
                                   ?: result == 0 ? ""
                                                  : NULL,
                               run->value, refused_page(run)));
    if (result == 0 && run->interception && intercept_blocked(run->interception) >= 0)
        json_set_number(json_get(run->shot->descriptor, "shot"), "blocked",
                        intercept_blocked(run->interception));
    if (result == 0 && run->settings->cache)
        json_set(json_get(run->shot->descriptor, "shot"), "cache",
                 cache_answers_describe(page_cache_answers(run->cache)));
    return result == 0 ? 0 : explain_failure(run);
}

static void end(struct run *run)
{
    download_files_end(run->tab);
    children_end(run->children);
    intercept_end(run->interception);
    page_cache_close(run->cache);
    if (tab_session(run->tab))
        cdp_post(run->shot->cdp, NULL, "Target.detachFromTarget",
                 json_make("{'sessionId':%s}", tab_session(run->tab)));
    steps_free(run->steps);
    storage_end(run->storage);
    tab_free(run->tab);
    cJSON_Delete(run->value);
    free(run->title);
}

int shot_take(struct shot *shot)
{
    const char *url = json_string(shot->descriptor, "url", "");
    struct tab_settings for_tab = shot_settings_for_tab(shot->settings, url);
    struct run run = {shot, shot->settings};

    shot->formats = capture_formats(&shot->settings->capture);
    shot->phase = "options";
    if (shot_settings_check(shot->settings) < 0)
        return -1;
    shot->phase = "attach";
    run.tab = tab_new(shot->cdp, &for_tab, url, shot->deadline, shot->grace);
    if (!run.tab)
        return -1;
    run.storage = storage_begin(run.tab);
    run.steps = steps_new(run.tab, &shot->settings->steps, &shot->needles.fields);
    int result = take(&run);
    struct error cause = error_save();
    end(&run);
    return result < 0 ? error_restore(&cause) : 0;
}

void shot_free(struct shot *shot)
{
    needles_free(&shot->needles);
    free(shot->opened);
    free(shot->unreached);
    cJSON_Delete(shot->evidence);
    buf_free(&shot->state);
    for (int i = 0; i < DOWNLOADS_KEPT_MAX; i++)
        buf_free(&shot->downloads[i]);
    for (int i = 0; i < FORMAT_COUNT; i++)
        buf_free(&shot->output[i]);
}
