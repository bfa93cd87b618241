#include "tab/cache_intake.h"

#include "base/text.h"
#include "base/wait.h"
#include "cache/rules.h"
#include "tab/cache_bounds.h"

enum { FILES_MAX = 1000, NOTED_BYTES_MAX = 16 * MIB, BODIES_MAX = 64 * MIB, BATCH = 8 };

struct cache_intake {
    struct tab *tab;
    cJSON *files; /* by the id of the request: {"url", "type", "request", "headers", "length",
                     "fetched", "ended", "barred"} */
    size_t bytes;
    int cookies; /* the id of the question for those that the browser began with */
};

static cJSON *file_for(struct cache_intake *self, const char *id)
{
    cJSON *file = cJSON_GetObjectItemCaseSensitive(self->files, id);
    return file || strlen(id) > CDP_ID_MAX || cJSON_GetArraySize(self->files) >= FILES_MAX
               ? file
               : json_object(self->files, id);
}

static void bar(cJSON *file)
{
    if (file)
        json_set(file, "barred", cJSON_CreateTrue());
}

static void note(struct cache_intake *self, cJSON *file, const char *key, const cJSON *value)
{
    AUTO_FREE char *text = value ? json_print(value) : NULL;

    if (text && (self->bytes += strlen(text)) <= NOTED_BYTES_MAX)
        json_set(file, key, json_copy(value));
    else
        bar(file);
}

static bool is_static(const cJSON *sent)
{
    return json_is(sent, "type", "Script") || json_is(sent, "type", "Stylesheet") ||
           json_is(sent, "type", "Image") || json_is(sent, "type", "Font");
}

/* A request that is redirected is sent again under the same id. */
static void sent(struct cache_intake *self, const char *id, const cJSON *params)
{
    const char *url = is_static(params) ? cache_url_for(self->tab, params) : NULL;
    cJSON *file = url ? file_for(self, id) : cJSON_GetObjectItemCaseSensitive(self->files, id);

    if (!file || !url) {
        bar(file);
        return;
    }
    json_set_string(file, "url", url);
    note(self, file, "type", json_get(params, "type"));
    note(self, file, "request", json_get(params, "request.headers"));
    json_set_number(file, "asked_at", clock_ms(CLOCK_REALTIME) / 1e3);
}

static void received(struct cache_intake *self, cJSON *file, const cJSON *response)
{
    if (json_int(response, "status", 0) != 200 || json_true(response, "fromServiceWorker") ||
        json_true(response, "fromDiskCache") || json_is(response, "mimeType", "text/html"))
        bar(file);
    else
        note(self, file, "headers", json_get(response, "headers"));
}

/*
 * Only the extra events show the headers that carry cookies and passwords, and they may come first
 * or last. A file that had none came from a cache, ours or the browser's, and is not kept.
 */
static void heard_extra(struct cache_intake *self, const char *id, const cJSON *params)
{
    const cJSON *headers = json_get(params, "headers");
    cJSON *file = file_for(self, id);

    if (cache_header(headers, "Authorization") || cache_header(headers, "Set-Cookie"))
        bar(file);
    else if (file && json_int(params, "statusCode", 0) == 200)
        json_set(file, "fetched", cJSON_CreateTrue());
}

static bool hear(void *context, const char *method, const cJSON *event)
{
    struct cache_intake *self = context;
    const cJSON *params = json_get(event, "params");
    const char *id = json_string(params, "requestId", "");

    if (!starts_with(method, "Network.") || !json_is(event, "sessionId", tab_session(self->tab)))
        return false;
    method += strlen("Network.");
    cJSON *file = cJSON_GetObjectItemCaseSensitive(self->files, id);
    if (ends_with(method, "ExtraInfo"))
        heard_extra(self, id, params);
    else if (!strcmp(method, "requestWillBeSent"))
        sent(self, id, params);
    else if (file && !strcmp(method, "responseReceived"))
        received(self, file, json_get(params, "response"));
    else if (file && !strcmp(method, "dataReceived"))
        json_set_number(file, "length",
                        json_number(file, "length", 0) + json_number(params, "dataLength", 0));
    else if (file && !strcmp(method, "loadingFinished"))
        json_set(file, "ended", cJSON_CreateTrue());
    return false;
}

struct cache_intake *cache_intake_begin(struct tab *tab)
{
    struct cache_intake *self = xalloc(sizeof *self);

    *self = (struct cache_intake){tab, cJSON_CreateObject(),
                                  .cookies = tab_send(tab, "Network.getAllCookies", NULL)};
    tab_post(
        tab, "Network.enable",
        json_make("{'maxTotalBufferSize':%d,'maxResourceBufferSize':%d,'maxPostDataSize':65536}",
                  BODIES_MAX, BODIES_MAX / 4));
    tab_listen(tab, hear, self);
    return self;
}

void cache_intake_end(struct cache_intake *self)
{
    tab_stop_listening(self->tab, self);
    cJSON_Delete(self->files);
    free(self);
}

static bool is_worth_keeping(const cJSON *file)
{
    return json_get(file, "url") && json_true(file, "fetched") && json_true(file, "ended") &&
           !json_true(file, "barred") && json_number(file, "length", 0) <= CACHE_BODY_MAX &&
           cache_may_keep(json_get(file, "headers"), json_number(file, "asked_at", 0));
}

/*
 * Text comes decoded. If that has changed its length, or has replaced a byte, it is not what the
 * server sent, and would fail a check of integrity.
 */
static int keep(struct cache_folder *folder, const cJSON *file, const cJSON *reply)
{
    const cJSON *headers = json_get(file, "headers");
    const char *text = json_string(reply, "body", NULL);
    AUTO_BUF struct buf body = {0};

    if (!text || (json_true(reply, "base64Encoded") ? base64_decode(text, &body) < 0
                                                    : strstr(text, "\xef\xbf\xbd") != NULL))
        return 0;
    if (!json_true(reply, "base64Encoded"))
        json_string_bytes(text, &body);
    if ((double)body.length != json_number(file, "length", 0))
        return 0;
    AUTO_JSON cJSON *entry =
        json_make("{'type':%j,'fresh_until':%f}", json_get(file, "type"),
                  cache_fresh_until(headers, json_number(file, "asked_at", 0)));
    cache_merge_headers(json_object(entry, "headers"), headers);
    json_set(entry, "variant", cache_variant(headers, json_get(file, "request")));
    return cache_folder_write(folder, json_string(file, "url", ""), entry, &body);
}

/* A page that has moved to another origin must not plant files, and a browser that began with
 * cookies may have sent them. */
static bool may_learn(struct cache_intake *self, double until)
{
    AUTO_JSON cJSON *jar = tab_await_until(self->tab, self->cookies, until);

    return jar && !cJSON_GetArraySize(json_get(jar, "cookies")) && cache_stayed_home(self->tab);
}

void cache_intake_store(struct cache_intake *self, struct cache_folder *folder)
{
    double until = deadline_in(tab_spare_seconds(self->tab));
    const cJSON *next = may_learn(self, until) ? self->files->child : NULL;

    tab_stop_listening(self->tab, self);
    while (next) {
        const cJSON *files[BATCH];
        int ids[BATCH];
        size_t count = 0;
        for (; next && count < BATCH; next = next->next) {
            if (!is_worth_keeping(next))
                continue;
            files[count] = next;
            ids[count++] = tab_send(self->tab, "Network.getResponseBody",
                                    json_make("{'requestId':%s}", next->string));
        }
        for (size_t i = 0; i < count; i++) {
            AUTO_JSON cJSON *reply = tab_await_until(self->tab, ids[i], until);
            if (!reply && error_code() != ERROR_BROWSER)
                return;
            if (keep(folder, files[i], reply) < 0) {
                tab_warn(self->tab, "--cache: %s", error_message());
                return;
            }
        }
    }
}
