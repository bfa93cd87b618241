#include "shot/page.h"

#include "base/text.h"
#include "base/url_compare.h"
#include "base/wait.h"

#include <stdarg.h>
#include <stdio.h>

enum { WARNINGS_MAX = 20, PATIENCE_SECONDS = 10, PIECE_BYTES = MIB };

static void lay_over(cJSON *params, const cJSON *over)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, over) {
        if (cJSON_IsObject(each))
            lay_over(json_object(params, each->string), each);
        else
            json_set(params, each->string, json_copy(each));
    }
}

int page_send(struct page *page, const char *method, cJSON *params)
{
    if (page->shot->hooks && params)
        lay_over(params, cJSON_GetObjectItemCaseSensitive(page->shot->hooks->params, method));
    return cdp_send(page->shot->cdp, page->session, method, params);
}

void page_post(struct page *page, const char *method, cJSON *params)
{
    cdp_post(page->shot->cdp, page->session, method, params);
}

/* A termination that finds no script hits the next. */
void page_interrupt(struct page *page)
{
    page_post(page, "Page.stopLoading", NULL);
    page_post(page, "Runtime.terminateExecution", NULL);
    page_post(page, "Runtime.evaluate", json_make("{'expression':'0'}"));
}

int page_step(struct page *page, double until)
{
    if (page->pinned && page->pinned != page->navigation.commits)
        return fail(ERROR_REDIRECTS, "the page went on to another");
    return cdp_step(page->shot->cdp, MIN(until, page->deadline));
}

bool page_time_is_up(const struct page *page, double until)
{
    return error_code() == ERROR_TIMEOUT && now_ms() >= until && until < page->deadline;
}

/* From about:blank, only the user's own steps and scripts can lead anywhere. */
char *page_home(const struct page *page)
{
    return url_origin(page->navigation.blank ? page->navigation.first_url ?: "" : page->url);
}

bool page_may_give(const struct page *page, const struct secret *secret, const char *url)
{
    AUTO_FREE char *home =
        page->navigation.blank && !page->navigation.first_url ? url_origin(url) : page_home(page);
    return secret_may_go(&page->settings->secrets, secret, home, url);
}

double page_patience(const struct page *page)
{
    return MIN(MAX(page->shot->grace, PATIENCE_SECONDS), (page->deadline - now_ms()) / 3e3);
}

void page_warn(struct page *page, const char *format, ...)
{
    char text[REQUEST_LOG_TEXT_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (page->warnings.count < WARNINGS_MAX && !strings_have(&page->warnings, text))
        strings_add(&page->warnings, xstrdup(text));
}

cJSON *page_await_until(struct page *page, int id, double until)
{
    while (!cdp_answered(page->shot->cdp, id))
        if (page_step(page, until) < 0)
            return NULL;
    return cdp_await(page->shot->cdp, id, page->deadline);
}

cJSON *page_await(struct page *page, int id)
{
    return page_await_until(page, id, page->deadline);
}

cJSON *page_call(struct page *page, const char *method, cJSON *params)
{
    return page_await(page, page_send(page, method, params));
}

void page_set_up(struct page *page, const char *purpose, const char *method, cJSON *params)
{
    page->setup = xrealloc(page->setup, (page->setup_count + 1) * sizeof *page->setup);
    page->setup[page->setup_count++] =
        (struct setup_command){page_send(page, method, params), purpose};
}

int page_check_setup(struct page *page)
{
    AUTO_FREE struct setup_command *sent = TAKE(page->setup);
    size_t count = page->setup_count;

    page->setup_count = 0;
    for (const struct setup_command *command = sent; count--; command++) {
        AUTO_JSON cJSON *result = page_await(page, command->id);
        bool refused = !result && error_code() == ERROR_BROWSER;
        if (command->cookie && (refused || cJSON_IsFalse(json_get(result, "success")))) {
            page_warn(page, "Chromium refused the cookie \"%.100s\" of %s", command->cookie,
                      command->purpose);
            continue;
        }
        if (page->shot->hooks && cJSON_IsFalse(json_get(result, "success")))
            return fail(ERROR_USAGE, "the browser refused %s", command->purpose);
        if (refused)
            return fail(command->purpose[0] == '-' || page->shot->hooks ? ERROR_USAGE
                                                                        : ERROR_BROWSER,
                        "the browser refused %s: %s", shot_say(page->settings, command->purpose),
                        error_message());
        if (!result)
            return -1;
    }
    return 0;
}

int page_read_stream(struct page *page, const char *session, const char *handle, size_t limit,
                     struct buf *into)
{
    for (bool ended = false; !ended && into->length <= limit;) {
        AUTO_JSON cJSON *piece =
            cdp_call(page->shot->cdp, session, "IO.read",
                     json_make("{'handle':%s,'size':%d}", handle, PIECE_BYTES), page->deadline);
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
