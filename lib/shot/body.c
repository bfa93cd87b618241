#include "shot/body.h"

#include "base/wait.h"
#include "shot/load.h"

enum { BODY_MAX = 64 * MIB };

static int read_held(struct tab *tab, const cJSON *held, struct buf *into)
{
    const cJSON *id = json_get(held, "requestId");
    AUTO_JSON cJSON *taken =
        tab_call(tab, "Fetch.takeResponseBodyAsStream", json_make("{'requestId':%j}", id));

    if (!taken || tab_read_stream(tab, tab_session(tab), json_string(taken, "stream", ""), BODY_MAX,
                                  into) < 0)
        return error_code() == ERROR_BROWSER ? fail_within(ERROR_NETWORK, "the body was cut short")
                                             : -1;
    if (into->length > BODY_MAX)
        return fail(ERROR_TOO_LARGE, "the body is larger than %zu MiB", BODY_MAX / MIB);
    tab_post(tab, "Fetch.fulfillRequest",
             json_make("{'requestId':%j,'responseCode':200,'body':'','responseHeaders':"
                       "[{'name':'Content-Type','value':'text/plain'}]}",
                       id));
    return 0;
}

int body_capture(struct tab *tab, const struct interception *interception, bool fail_on_status,
                 struct buf *file)
{
    struct document *shown = &tab_navigation(tab)->shown;
    const cJSON *held;
    int id = tab_navigate(tab);

    while (!(held = intercept_held_response(interception)) && !cdp_answered(tab_cdp(tab), id))
        if (tab_step(tab, NO_DEADLINE) < 0)
            return -1;
    if ((held && read_held(tab, held, file) < 0) || load_await_start(tab, id) < 0 ||
        load_wait(tab, WAIT_LOAD, 0) < 0)
        return -1;
    if (held)
        shown->status = json_int(held, "responseStatusCode", 0);
    if (load_check(tab, fail_on_status) < 0)
        return -1;
    return held || shown->failure ? 0 : fail(ERROR_USAGE, "--format body needs an http(s) URL");
}
