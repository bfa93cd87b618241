/*
 * The format "body": a response's bytes, whatever their type. It is still a navigation, so headers,
 * cookies, redirects and errors are as for any page. intercept.c holds the response up, and once it
 * has been read here the browser is given an empty page in its place.
 */
#include "base/wait.h"
#include "shot/page.h"

enum { BODY_MAX = 64 * MIB };

static int read_paused(struct page *page, struct buf *into)
{
    const cJSON *id = json_get(page->paused, "requestId");
    AUTO_JSON cJSON *taken =
        page_call(page, "Fetch.takeResponseBodyAsStream", json_make("{'requestId':%j}", id));

    if (!taken ||
        page_read_stream(page, page->session, json_string(taken, "stream", ""), BODY_MAX, into) < 0)
        return error_code() == ERROR_BROWSER ? fail_within(ERROR_NETWORK, "the body was cut short")
                                             : -1;
    if (into->length > BODY_MAX)
        return fail(ERROR_TOO_LARGE, "the body is larger than %zu MiB", BODY_MAX / MIB);
    page_post(page, "Fetch.fulfillRequest",
              json_make("{'requestId':%j,'responseCode':200,'body':'','responseHeaders':"
                        "[{'name':'Content-Type','value':'text/plain'}]}",
                        id));
    return 0;
}

int body_capture(struct page *page)
{
    struct document *shown = &page->navigation.shown;
    int id = load_send(page);

    while (!page->paused && !cdp_answered(page->shot->cdp, id))
        if (page_step(page, NO_DEADLINE) < 0)
            return -1;
    if ((page->paused && read_paused(page, &page->shot->output[FORMAT_BODY]) < 0) ||
        load_await_start(page, id) < 0 || load_wait(page) < 0)
        return -1;
    if (page->paused)
        shown->status = json_int(page->paused, "responseStatusCode", 0);
    if (load_check(page) < 0)
        return -1;
    page->title = xstrdup("");
    return page->paused || shown->failure ? 0
                                          : fail(ERROR_USAGE, "--format body needs an http(s) URL");
}
