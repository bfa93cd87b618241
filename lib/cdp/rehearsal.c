#include "cdp/rehearsal.h"

/* It is also the body of a data: URL, so it has no number sign or percent sign. */
#define REHEARSED                                                                                  \
    "<!doctype html><meta charset=utf-8><title>Rehearsal</title>"                                  \
    "<style>body{font:16px/1.4 sans-serif;margin:2em;background:whitesmoke}"                       \
    "p{display:flex;padding:1em;border:1px solid;border-radius:4px;font-family:serif}"             \
    "ul{display:grid;background:linear-gradient(white,teal);box-shadow:0 1px 3px}</style>"         \
    "<h1>Rehearsal</h1><p><b>Bold</b> <i>italic</i> <code>code</code> <a href=/>link</a>"          \
    "<ul><li><b>item</b></ul><table><td>cell</table><input><button>Go</button>"                    \
    "<svg width=20 height=20><circle cx=10 cy=10 r=9 /></svg>"                                     \
    "<script>document.querySelector('li').append([1,2].map(n=>n*2).join())</script>"

/* Frees `params`. */
static int load(struct cdp *cdp, const char *session, const char *method, cJSON *params,
                double deadline)
{
    struct cdp_watch loaded = {"Page.loadEventFired"};

    cdp_watch(cdp, &loaded);
    cdp_post(cdp, session, method, params);
    return cdp_await_event(cdp, &loaded, deadline);
}

/* As a default shot does. Taking a real one would link the image libraries to fc-clone. */
static int draw(struct cdp *cdp, const char *session, bool on_demand, double deadline)
{
    static const char frame[] = "HeadlessExperimental.beginFrame";

    cdp_post(cdp, session, "Runtime.enable", NULL);
    cdp_post(cdp, session, "Runtime.evaluate", json_make("{'expression':'document.title'}"));
    if (on_demand ? cdp_do(cdp, session, frame, NULL, deadline) < 0 ||
                        cdp_do(cdp, session, frame, json_make("{'screenshot':{'format':'jpeg'}}"),
                               deadline) < 0
                  : cdp_do(cdp, session, "Page.captureScreenshot", json_make("{'format':'jpeg'}"),
                           deadline) < 0)
        return -1;
    return cdp_do(cdp, session, "Runtime.disable", NULL, deadline);
}

int rehearse_navigation(struct cdp *cdp, const char *session, double deadline)
{
    cJSON *params = json_make("{'url':%s}", "data:text/html," REHEARSED);

    return load(cdp, session, "Page.navigate", params, deadline) < 0
               ? -1
               : draw(cdp, session, false, deadline);
}

int rehearse_in_place(struct cdp *cdp, const char *session, const char *tab, bool on_demand,
                      double deadline)
{
    if (cdp_do(cdp, session, "Page.setDocumentContent",
               json_make("{'frameId':%s,'html':%s}", tab, REHEARSED), deadline) < 0 ||
        draw(cdp, session, on_demand, deadline) < 0 ||
        load(cdp, session, "Page.reload", NULL, deadline) < 0)
        return -1;
    /* What the browser still has to say of that load must not reach a client. */
    return draw(cdp, session, on_demand, deadline);
}
