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
    cJSON_AddNumberToObject(page->setup, purpose, page_send(page, method, params));
}

int page_check_setup(struct page *page)
{
    for (cJSON *command; (command = page->setup->child);) {
        AUTO_JSON cJSON *result = page_await(page, command->valueint);
        if (!result && error_code() == ERROR_BROWSER)
            return fail(command->string[0] == '-' ? ERROR_USAGE : ERROR_BROWSER,
                        "the browser refused %s: %s", command->string, error_message());
        if (!result)
            return -1;
        cJSON_DeleteItemFromArray(page->setup, 0);
    }
    return 0;
}
