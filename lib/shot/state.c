/* The browser's cookies and local storage, as a Playwright storage state. */
#include "base/text.h"
#include "base/url_compare.h"
#include "secret/cookies.h"
#include "shot/page.h"

enum { ORIGINS_MAX = 50 };

static const char read_storage[] =
    "({origin, localStorage: Array.from({length: localStorage.length}, (_, i) => "
    "localStorage.key(i))"
    "    .map(name => ({name, value: localStorage.getItem(name)}))})";

static int add_cookies(struct page *page, cJSON *state)
{
    cJSON *params = page->context ? json_make("{'browserContextId':%s}", page->context) : NULL;
    AUTO_JSON cJSON *jar =
        cdp_call(page->shot->cdp, NULL, "Storage.getCookies", params, page->deadline);
    const cJSON *each;

    cJSON_ArrayForEach (each, json_get(jar, "cookies"))
        json_append(state, "cookies", cookie_from_browser(each));
    return jar ? 0 : -1;
}

/* Only a document of an origin can read its storage. intercept.c answers the helper with an empty
 * one. */
static int add_storage(struct page *page, const char *origin, cJSON *state)
{
    struct cdp *cdp = page->shot->cdp;

    if (cdp_do(cdp, page->helper, "Page.navigate", json_make("{'url':%s}", origin),
               page->deadline) < 0)
        return -1;
    AUTO_JSON cJSON *storage = script_await(
        page, cdp_send(cdp, page->helper, "Runtime.evaluate",
                       json_make("{'expression':%s,'returnByValue':true}", read_storage)));
    if (cJSON_GetArraySize(json_get(storage, "localStorage")))
        json_append(state, "origins", TAKE(storage));
    else if (!storage)
        return -1;
    return 0;
}

static void add_origin(struct strings *origins, const char *url)
{
    AUTO_FREE char *origin = starts_with(url, "http") ? url_origin(url) : NULL;

    if (origin && !strings_have(origins, origin))
        strings_add(origins, TAKE(origin));
}

int state_capture(struct page *page)
{
    AUTO_JSON cJSON *state = json_make("{'cookies':[],'origins':[]}");
    AUTO_STRINGS struct strings origins = {0}, passed = {0};
    const cJSON *each;

    cJSON_ArrayForEach (each, page->navigation.redirects) {
        add_origin(&passed, json_string(each, "url", ""));
        if (json_int(each, "status", 0) / 100 != 3)
            add_origin(&origins, json_string(each, "url", ""));
    }
    add_origin(&passed, page->navigation.shown.url);
    add_origin(&origins, page->navigation.shown.url);
    if (origins.count > ORIGINS_MAX)
        return fail(ERROR_TOO_LARGE, "--save-state: the page went through more than %d origins",
                    ORIGINS_MAX);
    if (add_cookies(page, state) < 0 || tab_open_helper(page) < 0)
        return fail_context("--save-state");
    cdp_post(page->shot->cdp, page->helper, "Network.enable", NULL);
    cdp_post(page->shot->cdp, page->helper, "Network.setBypassServiceWorker",
             json_make("{'bypass':true}"));
    cdp_post(page->shot->cdp, page->helper, "Fetch.enable", NULL);
    STRINGS_EACH (origin, origins)
        if (add_storage(page, origin, state) < 0)
            return fail_context("--save-state");
    state_complete(state, &page->state, &origins, &passed);
    AUTO_FREE char *text = json_print(state);
    buf_printf(&page->shot->state, "%s\n", text);
    return 0;
}
