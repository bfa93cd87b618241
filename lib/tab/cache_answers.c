#include "tab/cache_answers.h"

#include "base/text.h"
#include "base/wait.h"
#include "cache/rules.h"
#include "tab/cache_bounds.h"

enum { BACKLOG_MAX = 128 * MIB, ANSWERS_MAX = 5000 };

/* A stale one is held until the site has answered, since another run may replace or remove it. */
struct entry {
    cJSON *head;
    struct buf body;
    char *request; /* the id of the request that checks it */
    struct entry *next;
};

struct cache_answers {
    struct tab *tab;
    struct cache_folder *folder;
    struct strings urls;
    bool isolated; /* the page's policy refuses other origins' files unless they consent */
    struct entry *held;
    size_t held_bytes;
    int checks, hits;
    double bytes;
};

#define AUTO_ENTRY __attribute__((cleanup(entry_release)))

static void entry_release(struct entry **entry)
{
    if (!*entry)
        return;
    cJSON_Delete((*entry)->head);
    buf_free(&(*entry)->body);
    free((*entry)->request);
    free(*entry);
}

/* The extra event comes sooner, and the other also for a page that was not fetched. */
static bool hear(void *context, const char *method, const cJSON *event)
{
    struct cache_answers *self = context;
    const char *loader = tab_navigation(self->tab)->coming.loader;

    if (loader && starts_with(method, "Network.responseReceived") &&
        json_is(event, "params.requestId", loader)) {
        const cJSON *headers =
            json_get(event, "params.headers") ?: json_get(event, "params.response.headers");
        self->isolated |=
            strstr(cache_header(headers, "Cross-Origin-Embedder-Policy") ?: "", "require-corp") ||
            strstr(cache_header(headers, "Document-Isolation-Policy") ?: "", "require-corp");
    }
    return false;
}

struct cache_answers *cache_answers_new(struct tab *tab, struct cache_folder *folder)
{
    struct cache_answers *self = xalloc(sizeof *self);

    *self = (struct cache_answers){tab, folder, cache_folder_urls(folder)};
    tab_listen(tab, hear, self);
    return self;
}

void cache_answers_free(struct cache_answers *self)
{
    tab_stop_listening(self->tab, self);
    while (self->held) {
        struct entry *first = self->held;
        self->held = first->next;
        entry_release(&first);
    }
    strings_free(&self->urls);
    free(self);
}

void cache_answers_add_patterns(const struct cache_answers *self, cJSON *patterns)
{
    STRINGS_EACH (url, self->urls) {
        AUTO_FREE char *escaped = xalloc(2 * strlen(url) + 1);
        char *out = escaped;
        for (const char *at = url; *at; *out++ = *at++)
            if (*at == '*' || *at == '?' || *at == '\\')
                *out++ = '\\';
        cJSON *pattern = cJSON_CreateObject();
        json_set_string(pattern, "urlPattern", escaped);
        cJSON_AddItemToArray(patterns, pattern);
    }
}

cJSON *cache_answers_describe(const struct cache_answers *self)
{
    return json_make("{'hits':%d,'bytes':%f}", self ? self->hits : 0, self ? self->bytes : 0);
}

/* Chromium does not hold our answers to the page's policy, so what that would refuse is not given.
 */
static bool suits(const struct cache_answers *self, const cJSON *head, const cJSON *paused)
{
    const cJSON *request = json_get(paused, "request.headers"),
                *headers = json_get(head, "headers");
    AUTO_JSON cJSON *variant = cache_variant(headers, request);
    const char *policy = cache_header(headers, "Cross-Origin-Resource-Policy") ?: "";

    return json_is(head, "type", json_string(paused, "resourceType", "")) &&
           cJSON_Compare(variant, json_get(head, "variant"), true) &&
           (!self->isolated || cache_header(request, "Origin") || !strcmp(policy, "cross-origin") ||
            cache_is_home(self->tab, json_string(head, "url", NULL)));
}

static struct entry *find_entry(const struct cache_answers *self, const cJSON *paused)
{
    const char *url = cache_url_for(self->tab, paused);

    if (!url || !strings_have(&self->urls, url) || !cache_stayed_home(self->tab))
        return NULL;
    AUTO_ENTRY struct entry *entry = xalloc(sizeof *entry);
    entry->head = cache_folder_read(self->folder, url, &entry->body);
    return suits(self, entry->head, paused) ? TAKE(entry) : NULL;
}

static enum cache_verdict serve(struct cache_answers *self, const cJSON *paused,
                                const struct entry *entry, struct request_answer *answer)
{
    *answer = (struct request_answer){200, json_copy(json_get(entry->head, "headers")),
                                      base64_encode(entry->body.data, entry->body.length)};
    self->hits++;
    self->bytes += (double)entry->body.length;
    strings_add(&tab_log(self->tab)->from_cache,
                xstrndup(json_string(paused, "networkId", ""), CDP_ID_MAX));
    return CACHE_HIT;
}

/* Or NULL. To another origin, a header of ours would make a request with CORS ask leave first. */
static char *validator_for(const struct cache_answers *self, const cJSON *head, const cJSON *paused)
{
    const char *tag = cache_header(json_get(head, "headers"), "ETag"),
               *date = cache_header(json_get(head, "headers"), "Last-Modified");

    if (cache_header(json_get(paused, "request.headers"), "Origin") &&
        !cache_is_home(self->tab, json_string(head, "url", NULL)))
        return NULL;
    return tag    ? xformat("If-None-Match: %s", tag)
           : date ? xformat("If-Modified-Since: %s", date)
                  : NULL;
}

static void forget_if_changed(const struct cache_answers *self, const cJSON *paused)
{
    const char *url = json_string(paused, "request.url", "");

    if (cache_is_changed_by(json_string(paused, "request.method", "")) &&
        strings_have(&self->urls, url))
        cache_folder_remove(self->folder, url);
}

enum cache_verdict cache_answers_request(struct cache_answers *self, const cJSON *paused,
                                         struct request_answer *answer, struct strings *validators)
{
    forget_if_changed(self, paused);

    /* A browser that asks and never reads must not fill this process with answers. */
    if (tab_cdp(self->tab)->socket.out.length + self->held_bytes > BACKLOG_MAX ||
        self->hits + self->checks >= ANSWERS_MAX)
        return CACHE_MISS;
    AUTO_ENTRY struct entry *entry = find_entry(self, paused);
    if (!entry)
        return CACHE_MISS;
    if (clock_ms(CLOCK_REALTIME) / 1e3 < json_number(entry->head, "fresh_until", 0))
        return serve(self, paused, entry, answer);
    char *validator = validator_for(self, entry->head, paused);
    if (!validator)
        return CACHE_MISS;
    strings_add(validators, validator);
    entry->request = xstrndup(json_string(paused, "requestId", ""), CDP_ID_MAX);
    entry->next = self->held;
    self->checks++;
    self->held_bytes += entry->body.capacity;
    self->held = TAKE(entry);
    return CACHE_STALE;
}

static struct entry *take_held(struct cache_answers *self, const char *request)
{
    struct entry **at = &self->held;

    while (*at && strcmp((*at)->request, request) != 0)
        at = &(*at)->next;
    struct entry *entry = *at;
    if (entry) {
        *at = entry->next;
        self->held_bytes -= entry->body.capacity;
    }
    return entry;
}

/* A 304's headers replace the stored ones, and may say that the entry must go. */
static void renew(struct cache_answers *self, const cJSON *paused, struct entry *entry)
{
    AUTO_FREE char *url = xstrdup(json_string(entry->head, "url", ""));
    double now = clock_ms(CLOCK_REALTIME) / 1e3;
    cJSON *headers = json_object(entry->head, "headers");
    AUTO_JSON cJSON *news = cJSON_CreateObject();
    const cJSON *each;

    cJSON_ArrayForEach (each, json_get(paused, "responseHeaders")) {
        const char *name = json_string(each, "name", ""), *before = cache_header(news, name);
        AUTO_FREE char *value =
            xformat("%s%s%s", before ?: "", before ? ", " : "", json_string(each, "value", ""));
        cJSON_DeleteItemFromObject(news, name); /* in any case of letters */
        json_set_string(news, name, value);
    }
    cJSON_DeleteItemFromObject(headers, "Age");
    cache_merge_headers(headers, news);
    json_set_number(entry->head, "fresh_until", cache_fresh_until(headers, now));
    if (!cache_may_keep(headers, now))
        cache_folder_remove(self->folder, url);
    else if (json_number(entry->head, "fresh_until", 0) > now)
        cache_folder_write(self->folder, url, entry->head, &entry->body);
}

enum cache_verdict cache_answers_response(struct cache_answers *self, const cJSON *paused,
                                          struct request_answer *answer)
{
    AUTO_ENTRY struct entry *entry = take_held(self, json_string(paused, "requestId", ""));

    if (!entry || json_int(paused, "responseStatusCode", 0) != 304)
        return CACHE_MISS;
    renew(self, paused, entry);
    return serve(self, paused, entry, answer);
}
