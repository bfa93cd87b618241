/*
 * Requests that the browser pauses for us. Each costs a round trip, so nothing is paused unless the
 * page is local or the settings block something or hold a secret.
 *
 * Headers are added here, hop by hop, because Network.setExtraHTTPHeaders sends them to every
 * origin that the page names or redirects to.
 */
#include "base/text.h"
#include "shot/page.h"
#include "shot/url_pattern.h"

enum { CHALLENGES_MAX = 1000, HALVES_MAX = 1000, HALF_ID_MAX = 100, BACKLOG_MAX = 128 * MIB };

static bool is_hooked(const struct page *page)
{
    return page->shot->hooks && page->shot->hooks->decide;
}

static bool blocks(const struct page *page)
{
    return page->local.base || is_hooked(page) || page->settings->blocked.count ||
           page->settings->blocked_types.count;
}

static const struct secret *credentials_of(const struct page *page)
{
    return page->url_auth.name ? &page->url_auth
                               : secrets_find(&page->settings->secrets, SECRET_AUTH, NULL);
}

static cJSON *fetch_params(const struct page *page)
{
    return json_make("{'handleAuthRequests':%b}", credentials_of(page) != NULL);
}

static bool intercepts(const struct page *page)
{
    return blocks(page) || credentials_of(page) ||
           secrets_find(&page->settings->secrets, SECRET_HEADER, NULL);
}

void intercept_begin(struct page *page)
{
    bool wants_body = page->formats & 1 << FORMAT_BODY;

    if (!intercepts(page) && !wants_body && !page->shot->may_lead_to)
        return;
    cJSON *params = fetch_params(page);
    if (!intercepts(page))
        json_set(params, "patterns", json_make("[{'resourceType':'Document'}]"));
    if (wants_body)
        json_set(params, "patterns", json_make("[{},{'requestStage':'Response'}]"));
    page_set_up(page, "interception", "Fetch.enable", params);
}

/* A service worker's own script is fetched with no regard for the agent that was set. */
void intercept_in_child(struct page *page, const char *session, enum child_kind kind)
{
    if (kind == CHILD_POPUP ? intercepts(page) : blocks(page) && !page->local.base)
        cdp_post(page->shot->cdp, session, "Fetch.enable", fetch_params(page));
    else if (kind == CHILD_SERVICE_WORKER && (page->agent || page->settings->user_agent))
        cdp_post(page->shot->cdp, session, "Fetch.enable",
                 json_make("{'patterns':[{'resourceType':'Other'}]}"));
}

static bool is_blocked(const struct page *page, const char *url, const char *type)
{
    STRINGS_EACH (text, page->settings->blocked)
        if (pattern_matches(text, url))
            return true;
    STRINGS_EACH (text, page->settings->blocked_types)
        if (!strcasecmp(text, type))
            return true;
    return false;
}

static cJSON *headers_with(const cJSON *theirs, const struct strings *ours)
{
    AUTO_JSON cJSON *merged = cJSON_IsObject(theirs) ? json_copy(theirs) : cJSON_CreateObject();
    cJSON *list = cJSON_CreateArray();
    const cJSON *each;

    STRINGS_EACH (text, *ours) {
        const char *colon = strchr(text, ':');
        AUTO_FREE char *name = xstrndup(text, (size_t)(colon - text));
        cJSON_DeleteItemFromObject(merged, name); /* in any case of letters */
        json_set_string(merged, name, colon + 1 + strspn(colon + 1, " \t"));
    }
    cJSON_ArrayForEach (each, merged)
        cJSON_AddItemToArray(list, json_make("{'name':%s,'value':%j}", each->string, each));
    return list;
}

static void add_headers(const struct page *page, const cJSON *request, cJSON *answer)
{
    const struct shot_settings *settings = page->settings;
    AUTO_STRINGS struct strings ours = {0};

    if (json_get(request, "headers.Service-Worker")) {
        AUTO_FREE char *agent = setup_agent(settings, page->agent);
        if (agent)
            strings_add(&ours, xformat("User-Agent: %s", agent));
        if (settings->locale)
            strings_add(&ours, xformat("Accept-Language: %s", settings->locale));
    }
    for (const struct secret *each = settings->secrets.each;
         each < settings->secrets.each + settings->secrets.count; each++)
        if (each->kind == SECRET_HEADER &&
            page_may_give(page, each, json_string(request, "url", "")))
            strings_add(&ours, xformat("%s: %s", each->name, each->value));
    if (ours.count)
        json_set(answer, "headers", headers_with(json_get(request, "headers"), &ours));
}

static void serve(const struct page *page, const char *url, cJSON *answer)
{
    AUTO_BUF struct buf body = {0};
    const char *type = NULL;

    /* A browser that asks and never reads must not fill this process with answers. */
    bool backlog = page->shot->cdp->socket.out.length > BACKLOG_MAX;
    int status = backlog ? 503 : local_read(&page->local, url, &body, &type);
    cJSON *headers = json_make("[{'name':'Cache-Control','value':'no-store'}]");
    AUTO_FREE char *encoded = base64_encode(body.data, status == 200 ? body.length : 0);

    /* Chromium guesses the encoding of a file, but not of a response. */
    bool utf8 = type && starts_with(type, "text/") && utf8_valid(body.data, body.length);
    AUTO_FREE char *full = type ? xformat("%s%s", type, utf8 ? "; charset=utf-8" : "") : NULL;
    if (full)
        cJSON_AddItemToArray(headers, json_make("{'name':'Content-Type','value':%s}", full));
    json_set_number(answer, "responseCode", status);
    json_set(answer, "responseHeaders", headers);
    json_set_string(answer, "body", encoded);
}

/* Fills in `answer`, and returns the command that it is for. */
static const char *decide(struct page *page, const cJSON *params, cJSON *answer)
{
    const char *url = json_string(params, "request.url", "");
    const char *type = json_string(params, "resourceType", "");
    bool top = json_is(params, "frameId", page->tab) && !strcmp(type, "Document");
    bool first = top && !page->navigated;

    page->navigated |= top;
    if (top && !first && page->shot->may_lead_to &&
        !page->shot->may_lead_to(page->shot->descriptor, url)) {
        free(page->led_to);
        page->led_to = xformat("%s%s", url, json_string(params, "request.urlFragment", ""));
        json_set_string(answer, "errorReason", "Aborted");
        return "Fetch.failRequest";
    }
    const struct shot_hooks *hooks = page->shot->hooks;
    const char *chosen =
        is_hooked(page) ? hooks->decide(hooks->context, url, type, first, answer) : NULL;
    if (chosen)
        return chosen;
    if ((page->local.base && !starts_with(url, LOCAL_ORIGIN "/")) ||
        (!first && is_blocked(page, url,
                              top                         ? ""
                              : !strcmp(type, "Document") ? "frame"
                                                          : type))) {
        json_set_string(answer, "errorReason", "BlockedByClient");
        return "Fetch.failRequest";
    }
    if (page->local.base) {
        serve(page, url, answer);
        return "Fetch.fulfillRequest";
    }
    add_headers(page, json_get(params, "request"), answer);
    return "Fetch.continueRequest";
}

/* A second challenge to one request means that the password is wrong. */
static cJSON *answer_challenge(struct page *page, const cJSON *params)
{
    AUTO_FREE char *id = xstrndup(json_string(params, "requestId", ""), 100);
    const struct secret *credentials = credentials_of(page);

    if (!credentials || json_is(params, "authChallenge.source", "Proxy") ||
        !page_may_give(page, credentials, json_string(params, "request.url", "")) ||
        strings_have(&page->challenged, id) || page->challenged.count >= CHALLENGES_MAX)
        return json_make("{'response':'CancelAuth'}");
    strings_add(&page->challenged, TAKE(id));
    return json_make("{'response':'ProvideCredentials','username':%s,'password':%s}",
                     credentials->name, credentials->value);
}

static bool is_redirect(const cJSON *paused)
{
    int status = json_int(paused, "responseStatusCode", 0);
    const cJSON *each;

    cJSON_ArrayForEach (each, json_get(paused, "responseHeaders"))
        if (status / 100 == 3 && !strcasecmp(json_string(each, "name", ""), "Location"))
            return true;
    return false;
}

/* The helper's pages and the responses for body.c. Returns whether this was one. */
static bool take_own(struct page *page, const char *session, const cJSON *params)
{
    const cJSON *id = json_get(params, "requestId");
    int status = json_int(params, "responseStatusCode", 0);

    if (page->helper && session && !strcmp(session, page->helper))
        cdp_post(page->shot->cdp, session, "Fetch.fulfillRequest",
                 json_make("{'requestId':%j,'responseCode':200,'body':'','responseHeaders':"
                           "[{'name':'Content-Type','value':'text/html'}]}",
                           id));
    else if (!status && !json_get(params, "responseErrorReason"))
        return false;
    else if (status && !page->paused && !is_redirect(params))
        page->paused = json_copy(params);
    else
        cdp_post(page->shot->cdp, session, "Fetch.continueRequest",
                 json_make("{'requestId':%j}", id));
    return true;
}

static void answer_event(struct page *page, const char *method, const cJSON *event)
{
    struct cdp *cdp = page->shot->cdp;
    const cJSON *params = json_get(event, "params");
    const char *session = json_string(event, "sessionId", NULL);

    if (starts_with(method, "Fetch.") && !take_own(page, session, params)) {
        cJSON *answer = json_make("{'requestId':%s}", json_string(params, "requestId", ""));
        bool challenge = !strcmp(method, "Fetch.authRequired");
        if (challenge)
            json_set(answer, "authChallengeResponse", answer_challenge(page, params));
        cdp_post(cdp, session, challenge ? "Fetch.continueWithAuth" : decide(page, params, answer),
                 answer);
    }
}

/*
 * A paused request of a script's is always called an XHR. Its true type is in the event that says
 * it will be sent, and either may come first. This keeps the first until it has both.
 */
static bool join_halves(struct page *page, const char *method, const cJSON *event)
{
    const char *type = json_string(event, "params.type", "");
    bool paused =
        !strcmp(method, "Fetch.requestPaused") && json_is(event, "params.resourceType", "XHR");
    bool sent = !strcmp(method, "Network.requestWillBeSent") &&
                (!strcmp(type, "XHR") || !strcmp(type, "Fetch") || !strcmp(type, "EventSource") ||
                 !strcmp(type, "Preflight"));
    const char *id = json_string(event, paused ? "params.networkId" : "params.requestId", NULL);

    if ((!paused && !sent) || !id || strlen(id) > HALF_ID_MAX)
        return false;
    page->halves = page->halves ?: cJSON_CreateObject();
    AUTO_JSON cJSON *other = cJSON_DetachItemFromObjectCaseSensitive(page->halves, id);
    if (paused ? cJSON_IsString(other) : cJSON_IsObject(other)) {
        AUTO_JSON cJSON *whole = json_copy(paused ? event : other);
        json_set_string(json_get(whole, "params"), "resourceType",
                        paused ? other->valuestring : type);
        answer_event(page, "Fetch.requestPaused", whole);
    } else if (cJSON_GetArraySize(page->halves) < HALVES_MAX) {
        json_set(page->halves, id, paused ? json_copy(event) : cJSON_CreateString(type));
    } else {
        return false;
    }
    return true;
}

void intercept_event(struct page *page, const char *method, const cJSON *event)
{
    if (!is_hooked(page) || !page->shot->hooks->needs_types || !join_halves(page, method, event))
        answer_event(page, method, event);
}
