#include "tab/cache_answers.h"

#include "base/text.h"
#include "base/url_compare.h"
#include "base/wait.h"
#include "cache/rules.h"

enum { BACKLOG_MAX = 128 * MIB, HITS_MAX = 5000 };

struct cache_answers {
    struct tab *tab;
    struct cache_folder *folder;
    struct strings urls;
    struct strings checking; /* the ids of the requests that were given validators */
    double hits, bytes;
};

struct cache_answers *cache_answers_new(struct tab *tab, struct cache_folder *folder)
{
    struct cache_answers *self = xalloc(sizeof *self);

    *self = (struct cache_answers){tab, folder, cache_folder_urls(folder)};
    return self;
}

void cache_answers_free(struct cache_answers *self)
{
    strings_free(&self->urls);
    strings_free(&self->checking);
    free(self);
}

void cache_answers_add_patterns(const struct cache_answers *self, cJSON *patterns)
{
    STRINGS_EACH (url, self->urls) {
        AUTO_BUF struct buf pattern = {0};
        for (const char *at = url; *at; at++) {
            if (strchr("*?\\", *at))
                buf_add_text(&pattern, "\\");
            buf_add(&pattern, at, 1);
        }
        cJSON_AddItemToArray(patterns, json_make("{'urlPattern':%s}", pattern.data));
    }
}

cJSON *cache_answers_describe(const struct cache_answers *self)
{
    return json_make("{'hits':%f,'bytes':%f}", self ? self->hits : 0, self ? self->bytes : 0);
}

static bool is_from_home(const struct cache_answers *self, const char *url)
{
    AUTO_FREE char *home = tab_home(self->tab), *origin = url_origin(url ?: "");
    return home && origin && !strcmp(home, origin);
}

static cJSON *find_entry(const struct cache_answers *self, const cJSON *paused, struct buf *body)
{
    const char *url = json_string(paused, "request.url", "");
    AUTO_JSON cJSON *entry =
        strings_have(&self->urls, url) ? cache_folder_read(self->folder, url, body) : NULL;
    return json_is(entry, "type", json_string(paused, "resourceType", "")) ? TAKE(entry) : NULL;
}

static void serve(struct cache_answers *self, const cJSON *paused, const cJSON *entry,
                  const struct buf *body, struct request_answer *answer)
{
    *answer = (struct request_answer){200, json_copy(json_get(entry, "headers")),
                                      base64_encode(body->data, body->length)};
    self->hits++;
    self->bytes += (double)body->length;
    strings_add(&tab_log(self->tab)->from_cache,
                xstrndup(json_string(paused, "networkId", ""), CDP_ID_MAX));
}

enum cache_verdict cache_answers_request(struct cache_answers *self, const cJSON *paused,
                                         struct request_answer *answer, struct strings *validators)
{
    const cJSON *request = json_get(paused, "request.headers");
    AUTO_BUF struct buf body = {0};

    /* A browser that asks and never reads must not fill this process with answers. */
    if (tab_cdp(self->tab)->socket.out.length > BACKLOG_MAX ||
        self->hits + (double)self->checking.count >= HITS_MAX ||
        !json_is(paused, "request.method", "GET") || !cache_may_serve(request) ||
        !is_from_home(self, tab_navigation(self->tab)->shown.url
                                ?: tab_navigation(self->tab)->coming.url))
        return CACHE_MISS;
    AUTO_JSON cJSON *entry = find_entry(self, paused, &body);
    const cJSON *headers = json_get(entry, "headers");
    AUTO_JSON cJSON *variant = cache_variant(headers, request);
    if (!entry || !cJSON_Compare(variant, json_get(entry, "variant"), true))
        return CACHE_MISS;
    if (clock_ms(CLOCK_REALTIME) / 1e3 < json_number(entry, "fresh_until", 0)) {
        serve(self, paused, entry, &body, answer);
        return CACHE_HIT;
    }
    /* To another origin, a header of ours would make the browser ask first whether it may be sent.
     */
    if (cache_header(request, "Origin") &&
        !is_from_home(self, json_string(paused, "request.url", "")))
        return CACHE_MISS;
    if (cache_header(headers, "ETag"))
        strings_add(validators, xformat("If-None-Match: %s", cache_header(headers, "ETag")));
    else if (cache_header(headers, "Last-Modified"))
        strings_add(validators,
                    xformat("If-Modified-Since: %s", cache_header(headers, "Last-Modified")));
    else
        return CACHE_MISS;
    strings_add(&self->checking, xstrndup(json_string(paused, "requestId", ""), CDP_ID_MAX));
    return CACHE_STALE;
}

/* A 304's headers replace the stored ones, and may say that the entry must go. */
static void renew(struct cache_answers *self, const cJSON *paused, cJSON *entry,
                  const struct buf *body)
{
    const char *url = json_string(paused, "request.url", "");
    double now = clock_ms(CLOCK_REALTIME) / 1e3;
    cJSON *headers = json_object(entry, "headers");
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
    json_set_number(entry, "fresh_until", cache_fresh_until(headers, now));
    if (!cache_may_keep(headers, now))
        cache_folder_remove(self->folder, url);
    else if (json_number(entry, "fresh_until", 0) > now)
        cache_folder_write(self->folder, url, entry, body);
}

enum cache_verdict cache_answers_response(struct cache_answers *self, const cJSON *paused,
                                          struct request_answer *answer)
{
    AUTO_BUF struct buf body = {0};

    if (json_int(paused, "responseStatusCode", 0) != 304 ||
        !strings_have(&self->checking, json_string(paused, "requestId", "")) ||
        self->hits >= HITS_MAX)
        return CACHE_MISS;
    AUTO_JSON cJSON *entry = find_entry(self, paused, &body);
    if (!entry) {
        tab_flag(self->tab, TAB_CUT, true);
        tab_warn(self->tab, "%.200s left the cache while it was checked",
                 json_string(paused, "request.url", ""));
        return CACHE_MISS;
    }
    renew(self, paused, entry, &body);
    serve(self, paused, entry, &body, answer);
    return CACHE_HIT;
}
