#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"
#include "shot/page.h"

enum { VALUE_MAX = 8 * MIB };

/* An element named "title" hides the property. */
static const char read_title[] = "typeof document.title == 'string' ? document.title"
                                 " : Reflect.get(Document.prototype, 'title', document)";

/* A password in the URL would spread to every link and request that is resolved against it. */
static int choose_url(struct page *page, const char *url)
{
    AUTO_URL struct url parts = {0};
    AUTO_BUF struct buf user = {0}, password = {0};

    if (starts_with(url, "file:"))
        return (page->url = local_open(&page->local, url)) ? 0 : -1;
    if (!starts_with(url, "http") || url_parse(url, &parts) < 0 ||
        (!*parts.user && !*parts.password)) {
        page->url = xstrdup(url);
    } else {
        const char *at = memrchr(url, '@', strlen(url) - strlen(parts.rest));
        page->url = xformat("%s://%s", parts.scheme, at + 1);
        percent_decode(parts.user, strlen(parts.user), &user);
        percent_decode(parts.password, strlen(parts.password), &password);
        if (password.length || !secrets_find(&page->settings->secrets, SECRET_AUTH, NULL))
            page->url_auth =
                (struct secret){SECRET_AUTH, buf_take(&user), buf_take(&password), true};
    }
    return 0;
}

static void choose_secrets(struct page *page)
{
    const struct secrets *secrets = &page->settings->secrets;
    AUTO_FREE char *home = page_home(page);

    page->state = state_divide(secrets, home);
    page->shot->needles = needles_choose(secrets, page->state.given, page->url);
    needles_add_password(&page->shot->needles, page->url_auth.value ?: "");
}

static int check_steps(const struct shot_settings *settings)
{
    for (size_t i = 0; i < settings->steps.count; i++) {
        const char *name = settings->steps.each[i].secret;
        if (name && !secrets_find(&settings->secrets, SECRET_TYPED, name))
            return fail(ERROR_USAGE,
                        "step %zu names a secret that was not given; add --secret NAME=FILE",
                        i + 1);
    }
    return 0;
}

static int evaluate(struct page *page)
{
    const char *expression = page->settings->eval;

    if (!expression)
        return 0;
    page->shot->step = "script";
    cJSON_Delete(page->value);
    page->value = script_await(page, script_send(page, expression));
    if (!page->value && starts_with(error_message(), "SyntaxError: await is only valid")) {
        AUTO_FREE char *wrapped = xformat("(async () => (\n%s\n))()", expression);
        page->value = script_await(page, script_send(page, wrapped));
    }
    if (!page->value && error_code() == ERROR_BROWSER)
        error_recode(ERROR_SCRIPT);
    if (!page->value)
        return fail_context("--eval");
    AUTO_FREE char *printed = json_print(page->value);
    if (strlen(printed) > VALUE_MAX)
        return fail(ERROR_TOO_LARGE, "the value of --eval is larger than %zu MiB", VALUE_MAX / MIB);
    return 0;
}

static int capture(struct page *page)
{
    for (int i = 0; i < FORMAT_COUNT; i++)
        buf_free(&page->shot->output[i]);

    /* The expression may measure the page, and may change it. */
    if (page->settings->eval && (settle_page(page) < 0 || evaluate(page) < 0))
        return -1;
    page->shot->step = "capture";

    /* The console repeats what it holds. Listening from the start makes the whole load dearer. */
    page_post(page, "Runtime.enable", NULL);
    if (region_begin(page) < 0)
        return -1;
    int asked = script_send(page, read_title), certificate = report_ask_certificate(page);
    if (picture_capture(page) < 0 || region_end(page) < 0 ||
        report_take_certificate(page, certificate) < 0)
        return -1;
    AUTO_JSON cJSON *title = script_await(page, asked);
    if (!title && error_code() != ERROR_SCRIPT)
        return -1;
    free(page->title);
    page->title = xstrndup(cJSON_IsString(title) ? title->valuestring : "", REQUEST_LOG_TEXT_MAX);
    const struct shot_hooks *hooks = page->shot->hooks;
    return hooks && hooks->inspect(hooks->context, page) < 0 ? -1 : content_capture(page);
}

static void time_as(struct page *page, const char *name)
{
    descriptor_time(page->shot->descriptor, name, &page->shot->clock);
}

static void forget_document(struct page *page)
{
    frames_forget(page);
    free(page->layout.foreign);
    page->layout = (struct layout){0};
    page->pinned = 0;
    page->cut = page->unsettled = false;
}

/* Works on the document that is shown once the page has come to rest. */
static int attempt(struct page *page)
{
    page->shot->step = "navigate";
    forget_document(page);
    int result = load_wait(page) < 0 ? -1 : load_check(page);
    time_as(page, "navigate_ms");
    if (result < 0)
        return -1;
    page->pinned = page->navigation.commits;
    result = load_prepare(page) < 0 ? -1 : load_check_url(page);
    time_as(page, "wait_ms");
    if (result == 0)
        result = capture(page);
    time_as(page, "capture_ms");
    return result;
}

/* Whether the document that was worked on is gone, once any navigation under way has ended. */
static int was_replaced(struct page *page)
{
    while (page->pinned == page->navigation.commits && navigation_pending(&page->navigation))
        if (page_step(page, NO_DEADLINE) < 0)
            return -1;
    return page->pinned != page->navigation.commits;
}

/* Commands fail in these ways when their document goes, sometimes just before the event says so. */
static bool may_be_replaced(void)
{
    enum error_code code = error_code();

    return code == ERROR_REDIRECTS || code == ERROR_BROWSER || code == ERROR_SCRIPT ||
           code == ERROR_SELECTOR || code == ERROR_ELSEWHERE;
}

/* load_wait() bounds the number of documents. */
static int follow(struct page *page)
{
    for (;;) {
        int result = attempt(page);
        if (!page->pinned || (result < 0 && !may_be_replaced()))
            return result;
        int replaced = was_replaced(page);
        if (replaced <= 0)
            return MIN(result, replaced);
    }
}

static bool timed_out(const struct page *page)
{
    return error_code() == ERROR_TIMEOUT && now_ms() >= page->deadline;
}

static int settle_for_less(struct page *page)
{
    page->partial = true;
    page->deadline = deadline_in(page->shot->grace);
    navigation_abandon(&page->navigation);
    page_interrupt(page);
    return follow(page);
}

static int explain_timeout(const struct page *page)
{
    const struct navigation *navigation = &page->navigation;
    const char *late = page->log.open_count ? page->log.open[0].url : NULL;
    const char *advice = page->partial ? "" : shot_say(page->settings, ", or use --best-effort");
    bool loading = !strcmp(page->shot->step, "navigate");
    const char *limit = loading && page->settings->raise_for_load
                            ? page->settings->raise_for_load
                            : shot_say(page->settings, "; raise --timeout");

    if (!navigation->commits)
        return fail(ERROR_TIMEOUT, "the page did not answer in time%s", limit);
    if (navigation->fetching)
        late = navigation->coming.url;
    else if (!strcmp(page->shot->step, "capture"))
        return fail(ERROR_TIMEOUT, "the page could not be captured in time%s%s", limit, advice);
    else if (!loading)
        return fail(ERROR_TIMEOUT, "%s%s%s", error_message(), limit, advice);
    return fail(ERROR_TIMEOUT, "the page did not finish loading in time%s%.200s%s%s",
                late ? ", and was waiting for " : "", late ? late : "", limit, advice);
}

/* The browser says that it is a download a moment before it says which. */
static int await_download(struct page *page)
{
    struct error cause = error_save();
    double until = deadline_in(page_patience(page));

    while (!page->downloads.count && page_step(page, until) == 0)
        continue;
    return error_restore(&cause);
}

/* There is no page, so of the formats only the HAR can be made. */
static int take_download(struct page *page)
{
    const char *failure;

    page->shot->step = "capture";
    page->shot->formats &= 1 << FORMAT_HAR;
    if (keep_downloads(page) < 0)
        return -1;
    if ((failure = page->downloads.each[0].failure))
        return fail(!strcmp(failure, "too_large")    ? ERROR_TOO_LARGE
                    : !strcmp(failure, "unfinished") ? ERROR_TIMEOUT
                                                     : ERROR_NETWORK,
                    "%.200s: the download was not kept: %s", page->downloads.each[0].url, failure);
    page->title = xstrdup("");
    if (page->formats != page->shot->formats)
        page_warn(page, "the URL is a download, so there is no page to capture");
    return page->shot->formats ? har_capture(page) : 0;
}

static int load_and_capture(struct page *page)
{
    if (page->formats & 1 << FORMAT_BODY)
        return body_capture(page);
    if (load_await_start(page, load_send(page)) < 0) {
        if (page->led_to && error_code() == ERROR_NETWORK) {
            page->shot->formats = 0;
            page->title = xstrdup("");
            return 0;
        }
        if (error_code() == ERROR_DOWNLOAD)
            await_download(page);
        return page->downloads.count && page->settings->downloads ? take_download(page) : -1;
    }
    int result = follow(page);
    if (result < 0 && timed_out(page) && page->navigation.commits && page->settings->best_effort &&
        page->steps_done == page->settings->steps.count)
        result = settle_for_less(page);
    page->pinned = 0;
    if (result < 0 || keep_downloads(page) < 0 ||
        (page->settings->save_state && state_capture(page) < 0))
        return -1;
    time_as(page, "capture_ms");
    return 0;
}

static int take(struct page *page)
{
    struct shot *shot = page->shot;

    shot->step = "options";
    if (page->settings->transparent && page->formats & 1 << FORMAT_JPEG &&
        !(page->formats & (1 << FORMAT_PNG | 1 << FORMAT_WEBP)))
        return fail(ERROR_USAGE, "a JPEG cannot be --transparent; use --format png or webp");
    if (check_steps(page->settings) < 0)
        return -1;
    shot->step = "attach";
    if (choose_url(page, json_string(shot->descriptor, "url", "")) < 0)
        return -1;
    choose_secrets(page);
    if (tab_open(page) < 0)
        return -1;
    time_as(page, "attach_ms");
    shot->step = "navigate";
    int result = load_and_capture(page);
    if (result == 0 || error_code() == ERROR_HTTP)
        json_set(shot->descriptor, "shot", report_result(page));
    if (result == 0)
        return 0;
    bool late = timed_out(page);
    if (late)
        explain_timeout(page);
    if (late && !page->navigation.commits && !shot->unreached)
        shot->unreached = xstrdup(page->url);
    /* What was waited for may never come because this is the wrong page. */
    if (late && page->navigation.commits && page->steps_done == page->settings->steps.count &&
        !(page->formats & 1 << FORMAT_BODY))
        load_check_url(page);
    steps_blame(page);
    if (error_code() == ERROR_TIMEOUT && page->navigation.shown.status >= 400)
        error_set(ERROR_TIMEOUT, "%s (the page has status %d)", error_message(),
                  page->navigation.shown.status);
    forget_document(page);
    evidence_gather(page, late);
    AUTO_FREE char *message = local_restore(&page->local, error_message());
    return fail(error_code(), "%s", message);
}

int shot_take(struct shot *shot)
{
    struct page page = {.shot = shot,
                        .settings = shot->settings,
                        .formats = shot_formats(shot->settings),
                        .deadline = shot->deadline};

    request_log_begin(&page.log, shot_keeps_exchanges(shot->settings));
    shot->formats = page.formats;
    int result = take(&page);
    struct error cause = error_save();
    tab_leave(&page);
    keep_downloads_end(&page);
    downloads_free(&page.downloads);
    strings_free(&page.workers);
    forget_document(&page);
    strings_free(&page.warnings);
    request_log_free(&page.log);
    navigation_free(&page.navigation);
    local_close(&page.local);
    strings_free(&page.challenged);
    state_parts_free(&page.state);
    cJSON_Delete(page.value);
    cJSON_Delete(page.paused);
    cJSON_Delete(page.halves);
    char *texts[] = {page.url,      page.url_auth.name, page.url_auth.value, page.led_to,
                     page.session,  page.title,         page.agent,          page.context,
                     page.obstacle, page.helper,        page.helper_tab};
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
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
