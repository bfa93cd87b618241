#include "tab/navigation.h"

#include "base/text.h"
#include "tab/response.h"

enum { REDIRECTS_MAX = 100, PROMPT_REFRESH_SECONDS = 1, URL_MAX = 64 * KIB };

static void replace(char **text, const char *with)
{
    free(*text);
    *text = with ? xstrndup(with, URL_MAX) : NULL;
}

static void forget(struct document *document)
{
    free(document->loader);
    free(document->url);
    free(document->loaded_url);
    free(document->failure);
    cJSON_Delete(document->server);
    *document = (struct document){0};
}

static void add_redirect(struct navigation *navigation, int at, const char *url, int status)
{
    if (!navigation->redirects)
        navigation->redirects = cJSON_CreateArray();
    if (cJSON_GetArraySize(navigation->redirects) < REDIRECTS_MAX)
        json_insert(navigation->redirects, at, json_make("{'url':%s,'status':%d}", url, status));
}

static void requested(struct navigation *navigation, const cJSON *params)
{
    struct document *coming = &navigation->coming;

    if (json_get(params, "redirectResponse") && navigation->fetching) {
        add_redirect(navigation, REDIRECTS_MAX, coming->url,
                     json_int(params, "redirectResponse.status", 0));
        coming->hops++;
    } else {
        navigation_abandon(navigation);
        forget(coming);
        coming->started = json_number(params, "timestamp", 0);
    }
    replace(&coming->loader, json_string(params, "requestId", ""));
    replace(&coming->url, json_string(params, "request.url", ""));
    if (!navigation->first_url)
        replace(&navigation->first_url, coming->url);
    navigation->fetching = true;
    navigation->refreshing = false;
}

void navigation_abandon(struct navigation *navigation)
{
    /* Its redirects are dropped, unless no page was shown and they are all there is to report. */
    for (; navigation->commits && navigation->coming.hops; navigation->coming.hops--)
        cJSON_DeleteItemFromArray(navigation->redirects,
                                  cJSON_GetArraySize(navigation->redirects) - 1);
    navigation->fetching = navigation->refreshing = false;
}

static void fetched(struct navigation *navigation, const char *method, const cJSON *params)
{
    struct document *coming = &navigation->coming;

    if (!strcmp(method, "Network.responseReceived")) {
        coming->status = json_int(params, "response.status", 0);
        cJSON_Delete(coming->server);
        coming->server = response_server(json_get(params, "response"));
        coming->answered_at = json_number(params, "timestamp", 0);
    } else if (!strcmp(method, "Network.responseReceivedExtraInfo")) {
        coming->wire_status = json_int(params, "statusCode", 0);
        coming->retry_after =
            response_retry_after(coming->wire_status, json_get(params, "headers"));
    } else if (!strcmp(method, "Network.loadingFailed")) {
        replace(&coming->failure, json_string(params, "errorText", ""));

        /* Any other failure goes on to show an error page. */
        if (json_is(params, "errorText", "net::ERR_ABORTED"))
            navigation_abandon(navigation);
    }
}

/* For an HTTP error with no body, or a challenge, Chromium shows an error page of its own. */
static int status_behind(const struct document *failed)
{
    if (strstr(failed->failure, "_AUTH_") && !strstr(failed->failure, "SSL_"))
        return failed->wire_status >= 400 ? failed->wire_status : 401;
    return strstr(failed->failure, "HTTP_RESPONSE_CODE") ? failed->wire_status : 0;
}

static void committed(struct navigation *navigation, const cJSON *frame)
{
    struct document *shown = &navigation->shown, *coming = &navigation->coming;
    bool expected = coming->loader && json_is(frame, "loaderId", coming->loader);
    const char *unreachable = json_string(frame, "unreachableUrl", NULL);

    /* A new tab may still be loading its own about:blank. */
    if (!expected && !navigation->commits && !navigation->blank)
        return;
    if (navigation->commits && !navigation->blank)
        add_redirect(navigation, MAX(cJSON_GetArraySize(navigation->redirects) - coming->hops, 0),
                     shown->url, shown->status);
    forget(shown);
    if (expected) {
        *shown = *coming;
        *coming = (struct document){0};
        navigation->fetching = false;
    }
    AUTO_FREE char *url =
        xformat("%s%s", json_string(frame, "url", ""), json_string(frame, "urlFragment", ""));
    replace(&shown->url, unreachable ? unreachable : url);
    replace(&shown->loaded_url, shown->url);
    replace(&shown->loader, json_string(frame, "loaderId", ""));
    if (unreachable && !shown->failure)
        replace(&shown->failure, "net::ERR_FAILED");
    if (shown->failure && !shown->status)
        shown->status = status_behind(shown);
    navigation->refreshing = false;
    navigation->commits++;
}

static void frame_event(struct navigation *navigation, const char *method, const cJSON *params)
{
    struct document *shown = &navigation->shown;

    if (!strcmp(method, "Network.requestWillBeSent") && json_is(params, "type", "Document"))
        requested(navigation, params);
    else if (!strcmp(method, "Page.navigatedWithinDocument") && !shown->failure)
        replace(&shown->url, json_string(params, "url", ""));
    else if (!strcmp(method, "Page.frameScheduledNavigation"))
        navigation->refreshing = json_number(params, "delay", 0) <= PROMPT_REFRESH_SECONDS &&
                                 strstr(json_string(params, "reason", ""), "Refresh") &&
                                 shown->url && !json_is(params, "url", shown->url);
    else if (!strcmp(method, "Page.frameClearedScheduledNavigation"))
        navigation->refreshing = false;
    else if (!strcmp(method, "Page.lifecycleEvent") && json_is(params, "name", "networkIdle"))
        shown->idle |= shown->loader && json_is(params, "loaderId", shown->loader);
    else if (!strcmp(method, "Page.frameStoppedLoading"))
        shown->parsed = shown->loaded = true; /* an aborted navigation cancels the load event */
}

void navigation_event(struct navigation *navigation, const char *frame, const char *method,
                      const cJSON *params)
{
    struct document *shown = &navigation->shown;
    const char *loader = navigation->coming.loader;

    if (loader && json_is(params, "requestId", loader))
        fetched(navigation, method, params);
    if (json_is(params, "frameId", frame)) {
        frame_event(navigation, method, params);
    } else if (!strcmp(method, "Page.frameNavigated") && json_is(params, "frame.id", frame)) {
        committed(navigation, json_get(params, "frame"));
    } else if (!strcmp(method, "Page.domContentEventFired")) {
        shown->parsed = true;
        shown->parsed_at = json_number(params, "timestamp", 0);
    } else if (!strcmp(method, "Page.loadEventFired")) {
        shown->parsed = shown->loaded = true;
        shown->loaded_at = json_number(params, "timestamp", 0);
    }
}

void navigation_assume(struct navigation *navigation, const char *url, int status)
{
    forget(&navigation->shown);
    navigation->shown =
        (struct document){.status = status, .parsed = true, .loaded = true, .parsed_at = 1};
    replace(&navigation->shown.url, url);
    navigation->fetching = false;
    navigation->commits++;
}

bool navigation_pending(const struct navigation *navigation)
{
    return navigation->fetching || navigation->refreshing;
}

static void add_milestone(cJSON *timing, const char *name, double started, double at)
{
    double ms = (at - started) * 1e3;
    bool known = started > 0 && ms >= 0 && ms < 1e9;

    json_set(timing, name, known ? cJSON_CreateNumber((double)(long long)(ms * 10) / 10) : NULL);
}

cJSON *navigation_timing(const struct navigation *navigation)
{
    const struct document *shown = &navigation->shown;
    cJSON *timing = cJSON_CreateObject();

    add_milestone(timing, "response_ms", shown->started, shown->answered_at);
    add_milestone(timing, "dom_ms", shown->started, shown->parsed_at);
    add_milestone(timing, "load_ms", shown->started, shown->loaded_at);
    return timing;
}

void navigation_free(struct navigation *navigation)
{
    forget(&navigation->shown);
    forget(&navigation->coming);
    cJSON_Delete(navigation->redirects);
    free(navigation->first_url);
}
