#include "shot/page.h"

int page_send(struct page *page, const char *method, cJSON *params)
{
    return cdp_send(page->shot->cdp, page->session, method, params);
}

void page_post(struct page *page, const char *method, cJSON *params)
{
    cdp_post(page->shot->cdp, page->session, method, params);
}

int page_step(struct page *page, double until)
{
    if (page->pinned && page->pinned != page->navigation.commits)
        return fail(ERROR_REDIRECTS, "the page went on to another");
    return cdp_step(page->shot->cdp, MIN(until, page->deadline));
}

cJSON *page_await(struct page *page, int id)
{
    while (!cdp_answered(page->shot->cdp, id))
        if (page_step(page, page->deadline) < 0)
            return NULL;
    return cdp_await(page->shot->cdp, id, page->deadline);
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
        if (!result && error_code() == ERROR_BROWSER)
            return fail(command->purpose[0] == '-' ? ERROR_USAGE : ERROR_BROWSER,
                        "the browser refused %s: %s", command->purpose, error_message());
        if (!result)
            return -1;
    }
    return 0;
}
