#include "tab/intercept.h"

#include "base/text.h"
#include "tab/listed_hosts.h"
#include "tab/url_pattern.h"

enum { CHALLENGES_MAX = 1000, HALVES_MAX = 1000, HALF_ID_MAX = 100, BACKLOG_MAX = 128 * MIB };
enum { FAILING_MAX = 5000 };

struct interception {
    struct tab *tab;
    const struct tab_settings *settings;
    struct page_bounds bounds;
    struct cache_answers *cache;
    struct listed_hosts *listed; /* or NULL */
    cJSON *failing;              /* as keys, the ids of what it refused, until they have failed */
    int blocked;
    bool navigated; /* its first request has been paused */
    char *refused_page;
    struct strings challenged; /* ids of the requests that were given the credentials */
    cJSON *paused;             /* the response that is held */
    cJSON *halves;             /* see join_halves() */
};

static bool blocks(const struct interception *self)
{
    return tab_local(self->tab)->base || self->settings->filter.decide ||
           self->settings->blocked.count || self->settings->blocked_types.count;
}

static const struct secret *credentials_of(const struct interception *self)
{
    return tab_url_auth(self->tab) ?: secrets_find(&self->settings->secrets, SECRET_AUTH, NULL);
}

static cJSON *fetch_params(const struct interception *self)
{
    return json_make("{'handleAuthRequests':%b}", credentials_of(self) != NULL);
}

static bool intercepts(const struct interception *self)
{
    return blocks(self) || credentials_of(self) ||
           secrets_find(&self->settings->secrets, SECRET_HEADER, NULL);
}

static cJSON *choose_patterns(const struct interception *self)
{
    const char *only = self->settings->filter.only;

    if (self->settings->holds_response)
        return json_make("[{},{'requestStage':'Response'}]");
    if (intercepts(self) && !only)
        return json_make("[{}]");
    cJSON *patterns = only ? json_make("[{'urlPattern':%s}]", only)
                           : json_make(self->bounds.allow ? "[{'resourceType':'Document'}]" : "[]");
    if (self->cache)
        cache_answers_add_patterns(self->cache, patterns);
    if (self->listed)
        listed_hosts_add_patterns(self->listed, patterns);
    return patterns;
}

static cJSON *tab_params(const struct interception *self)
{
    cJSON *params = fetch_params(self);

    json_set(params, "patterns", choose_patterns(self));
    return params;
}

/* Chromium fetches a service worker's script without our user agent, so that is paused too. */
void intercept_in_child(struct interception *self, const char *session, enum child_kind kind)
{
    if (kind == CHILD_POPUP ? intercepts(self) || self->listed
                            : (blocks(self) || self->listed) && !tab_local(self->tab)->base)
        cdp_post(tab_cdp(self->tab), session, "Fetch.enable", fetch_params(self));
    else if (kind == CHILD_SERVICE_WORKER && (self->settings->user_agent || self->settings->locale))
        cdp_post(tab_cdp(self->tab), session, "Fetch.enable",
                 json_make("{'patterns':[{'resourceType':'Other'}]}"));
}

static bool is_blocked(const struct interception *self, const char *url, const char *type)
{
    STRINGS_EACH (text, self->settings->blocked)
        if (pattern_matches(text, url))
            return true;
    STRINGS_EACH (text, self->settings->blocked_types)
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

static void add_headers(const struct interception *self, const cJSON *request, cJSON *answer)
{
    AUTO_STRINGS struct strings ours = {0};

    if (json_get(request, "headers.Service-Worker")) {
        if (self->settings->user_agent)
            strings_add(&ours, xformat("User-Agent: %s", self->settings->user_agent));
        if (self->settings->locale)
            strings_add(&ours, xformat("Accept-Language: %s", self->settings->locale));
    }
    ARRAY_EACH (each, self->settings->secrets.each, self->settings->secrets.count)
        if (each->kind == SECRET_HEADER &&
            tab_may_give(self->tab, each, json_string(request, "url", "")))
            strings_add(&ours, xformat("%s: %s", each->name, each->value));
    if (ours.count)
        json_set(answer, "headers", headers_with(json_get(request, "headers"), &ours));
}

static enum request_verdict serve(const struct interception *self, const char *url,
                                  struct request_answer *answer)
{
    AUTO_BUF struct buf body = {0};
    const char *type = NULL;

    /* A browser that asks and never reads must not fill this process with answers. */
    bool backlog = tab_cdp(self->tab)->socket.out.length > BACKLOG_MAX;
    int status = backlog ? 503 : local_read(tab_local(self->tab), url, &body, &type);
    *answer = (struct request_answer){status, json_make("{'Cache-Control':'no-store'}"),
                                      base64_encode(body.data, status == 200 ? body.length : 0)};

    /* Chromium guesses the encoding of a file, but not of a response. */
    bool utf8 = type && starts_with(type, "text/") && utf8_valid(body.data, body.length);
    AUTO_FREE char *full = type ? xformat("%s%s", type, utf8 ? "; charset=utf-8" : "") : NULL;
    if (full)
        json_set_string(answer->headers, "Content-Type", full);
    return REQUEST_ANSWERED;
}

static bool list_refuses(struct interception *self, const cJSON *paused)
{
    if (!self->listed || !listed_hosts_refuse(self->listed, paused))
        return false;
    const char *id = json_string(paused, "networkId", "");
    self->failing = self->failing ?: cJSON_CreateObject();
    if (strlen(id) <= CDP_ID_MAX && cJSON_GetArraySize(self->failing) < FAILING_MAX)
        json_set(self->failing, id, cJSON_CreateTrue());
    return true;
}

/*
 * A list may refuse hundreds of requests, which would crowd the true failures out of the log. That
 * hears each event after us, and does not list a request that has failed already.
 */
static void hide_listed_failure(struct interception *self, const char *id)
{
    AUTO_JSON cJSON *refused = cJSON_DetachItemFromObjectCaseSensitive(self->failing, id);
    struct request_log *log = tab_log(self->tab);

    for (size_t i = 0; refused && i < log->open_count; i++)
        log->open[i].failed |= !strcmp(log->open[i].id, id);
}

/* `kind` is the type as --block-type has it, which is "" for the page itself. */
static enum request_verdict judge(struct interception *self, const cJSON *paused, const char *kind,
                                  bool first, struct request_answer *answer)
{
    const char *url = json_string(paused, "request.url", "");
    const char *type = json_string(paused, "resourceType", "");
    const struct request_filter *filter = &self->settings->filter;
    enum request_verdict verdict =
        filter->decide ? filter->decide(filter->context, url, type, first, answer) : REQUEST_GOES;
    bool is_local = tab_local(self->tab)->base;

    if (verdict != REQUEST_GOES)
        return verdict;
    bool is_unwanted =
        (!first && is_blocked(self, url, kind)) || (*kind && list_refuses(self, paused));
    self->blocked += is_unwanted;
    if (is_unwanted || (is_local && !starts_with(url, LOCAL_ORIGIN "/")))
        return REQUEST_REFUSED;
    return is_local ? serve(self, url, answer) : REQUEST_GOES;
}

static const char *fulfil(cJSON *reply, struct request_answer answer)
{
    json_set_number(reply, "responseCode", answer.status);
    json_set(reply, "responseHeaders", headers_with(answer.headers, &(struct strings){0}));
    json_set_string(reply, "body", answer.base64 ?: "");
    cJSON_Delete(answer.headers);
    free(answer.base64);
    return "Fetch.fulfillRequest";
}

static const char *let_go(struct interception *self, const cJSON *params, cJSON *reply)
{
    AUTO_STRINGS struct strings validators = {0};
    struct request_answer answer = {0};
    enum cache_verdict verdict =
        self->cache ? cache_answers_request(self->cache, params, &answer, &validators) : CACHE_MISS;

    if (verdict == CACHE_HIT)
        return fulfil(reply, answer);
    if (verdict == CACHE_STALE) {
        json_set(reply, "headers", headers_with(json_get(params, "request.headers"), &validators));
        json_set(reply, "interceptResponse", cJSON_CreateTrue());
    }
    add_headers(self, json_get(params, "request"), reply);
    return "Fetch.continueRequest";
}

/* Fills in `reply`, and returns the command that it is for. */
static const char *decide(struct interception *self, const cJSON *params, cJSON *reply)
{
    const char *url = json_string(params, "request.url", "");
    const char *type = json_string(params, "resourceType", "");
    bool is_document = !strcmp(type, "Document");
    bool top = is_document && json_is(params, "frameId", tab_id(self->tab));
    bool first = top && !self->navigated;
    struct request_answer answer = {0};

    self->navigated |= top;
    if (top && !first && self->bounds.allow && !self->bounds.allow(self->bounds.request, url)) {
        free(self->refused_page);
        self->refused_page = xformat("%s%s", url, json_string(params, "request.urlFragment", ""));
        json_set_string(reply, "errorReason", "Aborted");
        return "Fetch.failRequest";
    }
    if (top && self->listed && listed_hosts_follow(self->listed, url))
        tab_post(self->tab, "Fetch.enable", tab_params(self));
    switch (judge(self, params, top ? "" : is_document ? "frame" : type, first, &answer)) {
    case REQUEST_REFUSED:
        json_set_string(reply, "errorReason", "BlockedByClient");
        return "Fetch.failRequest";
    case REQUEST_ANSWERED:
        return fulfil(reply, answer);
    default:
        return let_go(self, params, reply);
    }
}

/* A second challenge to one request means that the password is wrong. */
static cJSON *answer_challenge(struct interception *self, const cJSON *params)
{
    AUTO_FREE char *id = xstrndup(json_string(params, "requestId", ""), 100);
    const struct secret *credentials = credentials_of(self);

    if (!credentials || json_is(params, "authChallenge.source", "Proxy") ||
        !tab_may_give(self->tab, credentials, json_string(params, "request.url", "")) ||
        strings_have(&self->challenged, id) || self->challenged.count >= CHALLENGES_MAX)
        return json_make("{'response':'CancelAuth'}");
    strings_add(&self->challenged, TAKE(id));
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

/* Holds the page's response, and lets any other go. Returns whether this was a response. */
static bool take_response(struct interception *self, const char *session, const cJSON *params)
{
    int status = json_int(params, "responseStatusCode", 0);

    if (!status && !json_get(params, "responseErrorReason"))
        return false;
    if (self->settings->holds_response && status && !self->paused && !is_redirect(params)) {
        self->paused = json_copy(params);
        return true;
    }
    cJSON *reply = json_make("{'requestId':%j}", json_get(params, "requestId"));
    struct request_answer answer = {0};
    bool hit = self->cache && cache_answers_response(self->cache, params, &answer) == CACHE_HIT;
    cdp_post(tab_cdp(self->tab), session, hit ? fulfil(reply, answer) : "Fetch.continueRequest",
             reply);
    return true;
}

static void answer_event(struct interception *self, const char *method, const cJSON *event)
{
    struct cdp *cdp = tab_cdp(self->tab);
    const cJSON *params = json_get(event, "params");
    const char *session = json_string(event, "sessionId", NULL);

    if (starts_with(method, "Fetch.") && !take_response(self, session, params)) {
        cJSON *answer = json_make("{'requestId':%s}", json_string(params, "requestId", ""));
        bool challenge = !strcmp(method, "Fetch.authRequired");
        if (challenge)
            json_set(answer, "authChallengeResponse", answer_challenge(self, params));
        cdp_post(cdp, session, challenge ? "Fetch.continueWithAuth" : decide(self, params, answer),
                 answer);
    }
}

/*
 * A paused request of a script's is always called an XHR. Its true type is in the event that says
 * it will be sent, and either may come first. This keeps the first until it has both.
 */
static bool join_halves(struct interception *self, const char *method, const cJSON *event)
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
    self->halves = self->halves ?: cJSON_CreateObject();
    AUTO_JSON cJSON *other = cJSON_DetachItemFromObjectCaseSensitive(self->halves, id);
    if (paused ? cJSON_IsString(other) : cJSON_IsObject(other)) {
        AUTO_JSON cJSON *whole = json_copy(paused ? event : other);
        json_set_string(json_get(whole, "params"), "resourceType",
                        paused ? other->valuestring : type);
        answer_event(self, "Fetch.requestPaused", whole);
    } else if (cJSON_GetArraySize(self->halves) < HALVES_MAX) {
        json_set(self->halves, id, paused ? json_copy(event) : cJSON_CreateString(type));
    } else {
        return false;
    }
    return true;
}

static bool hear(void *context, const char *method, const cJSON *event)
{
    struct interception *self = context;

    if (self->failing && !strcmp(method, "Network.loadingFailed"))
        hide_listed_failure(self, json_string(event, "params.requestId", ""));
    if (!self->settings->filter.decide || !self->settings->filter.needs_types ||
        !join_halves(self, method, event))
        answer_event(self, method, event);
    return false;
}

struct interception *intercept_begin(struct tab *tab, cJSON *commands, struct page_bounds bounds,
                                     struct cache_answers *cache)
{
    struct interception *self = xalloc(sizeof *self);
    const struct tab_settings *settings = tab_settings(tab);

    *self = (struct interception){tab, settings, bounds, cache, listed_hosts_new(tab)};
    tab_listen(tab, hear, self);
    cJSON *params = tab_params(self);
    /* If only the cache needs it, it cannot come too late, and is not waited for. */
    bool is_needed = intercepts(self) || settings->holds_response || bounds.allow || self->listed;
    if (json_get(params, "patterns")->child)
        setup_add(commands, is_needed ? SETUP_OURS : NULL, "Fetch.enable", params);
    else
        cJSON_Delete(params);
    return self;
}

void intercept_end(struct interception *self)
{
    if (!self)
        return;
    tab_stop_listening(self->tab, self);
    listed_hosts_free(self->listed);
    cJSON_Delete(self->failing);
    free(self->refused_page);
    strings_free(&self->challenged);
    cJSON_Delete(self->paused);
    cJSON_Delete(self->halves);
    free(self);
}

const char *intercept_refused_page(const struct interception *self)
{
    return self->refused_page;
}

const cJSON *intercept_held_response(const struct interception *self)
{
    return self->paused;
}

int intercept_blocked(const struct interception *self)
{
    return self->listed || self->settings->blocked.count || self->settings->blocked_types.count
               ? self->blocked
               : -1;
}
