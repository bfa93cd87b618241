/*
 * The browser tells of messages, and not of the bytes that carried them. So each is written anew as
 * HTTP/1.1, with headers that are true of the body as it stands in the record.
 */
#include "capture/warc.h"

#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "capture/exchanges.h"
#include "capture/warc_record.h"
#include "tab/cut.h"
#include "tab/response.h"

#include <search.h>

#define ORIGINAL "X-Archive-Orig-"

struct writer {
    struct exchanges exchanges;
    struct buf *file;
    char *info_id;
    void *whole; /* a tsearch(3) tree of the URLs that have a whole answer to a GET */
    struct held {
        const cJSON *exchange;
        struct body body;
    } * held; /* the exchanges that lack some of their response */
    size_t held_count;
    size_t lacking; /* bodies */
    char *first_lacking;
};

static void writer_free(struct writer *self)
{
    exchanges_close(&self->exchanges);
    free(self->info_id);
    tdestroy(self->whole, free);
    while (self->held_count)
        body_free(&self->held[--self->held_count].body);
    free(self->held);
    free(self->first_lacking);
}

/* The caller frees these. */
static char *scrubbed(const struct writer *self, const char *text)
{
    struct buf bytes = {0};

    buf_add_text(&bytes, text);
    scrub_bytes(self->exchanges.scrubber, &bytes, SCRUB_MESSAGE);
    return buf_take(&bytes);
}

static char *target_of(const struct writer *self, const char *url)
{
    AUTO_FREE char *open = url_without_password(url);
    AUTO_FREE char *clean = scrubbed(self, open);

    clean[strcspn(clean, "#")] = '\0';
    return warc_escape(clean);
}

static const char *url_of(const cJSON *exchange)
{
    return json_string(exchange, "sent.request.url", "");
}

static void begin(const struct writer *self, struct warc_record *record, const char *type,
                  double seconds, const char *target)
{
    AUTO_JSON cJSON *date = response_time(seconds, true);

    warc_add_field(&record->fields, "WARC-Type", type);
    warc_add_field(&record->fields, "WARC-Date", date->valuestring);
    if (!target)
        return;
    warc_add_field(&record->fields, "WARC-Target-URI", target);
    warc_add_field(&record->fields, "WARC-Warcinfo-ID", self->info_id);
}

static int end_message(struct writer *self, struct warc_record *record, const char *type,
                       const char *id, const struct body *body)
{
    static const char *const reasons[] = {[BODY_NOT_KEPT] = "unspecified",
                                          [BODY_PAST_LIMIT] = "length",
                                          [BODY_UNFINISHED] = "time",
                                          [BODY_BROKEN_OFF] = "disconnect"};

    warc_add_line(&record->fields, "Content-Type: application/http;msgtype=%s", type);
    if (body->lack)
        warc_add_field(&record->fields, "WARC-Truncated", reasons[body->lack]);
    return warc_record_write(record, id, &body->bytes, self->file);
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcasecmp(name, *names) != 0)
        names++;
    return *names;
}

/* Those that are `untrue` of the record are kept under another name. */
static void add_headers(const struct writer *self, const cJSON *headers, const char *const *untrue,
                        struct buf *head)
{
    AUTO_JSON cJSON *list = exchanges_headers(&self->exchanges, headers);
    const cJSON *each;

    scrub_json(self->exchanges.scrubber, list);
    cJSON_ArrayForEach (each, list) {
        const char *name = json_string(each, "name", "");
        AUTO_FREE char *written = xformat("%s%s", is_among(name, untrue) ? ORIGINAL : "", name);
        warc_add_field(head, written, json_string(each, "value", ""));
    }
}

static void note_lack(struct writer *self, const char *target)
{
    if (!self->lacking++)
        self->first_lacking = xstrdup(target);
}

static int write_request(struct writer *self, const cJSON *exchange, const char *target,
                         const char *id)
{
    static const char *const untrue[] = {"host", "content-length", "transfer-encoding", NULL};
    const cJSON *sent = json_get(exchange, "sent.request");
    const char *host = strstr(target, "://") ? strstr(target, "://") + 3 : target;
    const char *path = host + strcspn(host, "/"), *user = memrchr(host, '@', (size_t)(path - host));
    AUTO_FREE char *method = scrubbed(self, json_string(sent, "method", "GET"));
    AUTO_FREE char *word = warc_escape(method);
    AUTO_WARC_RECORD struct warc_record record = {0};
    AUTO_BODY struct body body = {0};

    if (exchanges_read_sent(&self->exchanges, exchange, &body) < 0)
        return -1;
    if (body.lack)
        note_lack(self, target);
    host = user ? user + 1 : host;
    begin(self, &record, "request", json_number(exchange, "sent.wallTime", 0), target);
    warc_add_line(&record.head, "%s %s HTTP/1.1", word, *path ? path : "/");
    warc_add_line(&record.head, "Host: %.*s", (int)(path - host), host);
    add_headers(self, json_get(sent, "headers"), untrue, &record.head);
    if (json_true(sent, "hasPostData"))
        warc_add_line(&record.head, "Content-Length: %zu", body.bytes.length);
    return end_message(self, &record, "request", id, &body);
}

/* Plain ASCII reads the same in every charset but those of UTF-16 and ISO 2022. */
static bool needs_label(const cJSON *exchange, const struct body *body)
{
    bool differs = json_number(exchange, "received", (double)body->size) != (double)body->size;

    for (size_t i = 0; body->is_recoded && !differs && i < body->bytes.length; i++)
        differs = body->bytes.data[i] & 0x80;
    return body->is_recoded && differs;
}

static void add_response_head(const struct writer *self, const cJSON *exchange,
                              const struct body *body, struct buf *head)
{
    static const char *const untrue[] = {"content-type",      "content-length", "content-encoding",
                                         "transfer-encoding", "content-md5",    "content-digest",
                                         "repr-digest",       "digest",         NULL};
    const cJSON *got = json_get(exchange, "response");
    int status = json_int(got, "status", 0);
    bool is_cached = status == 304 && body->bytes.length; /* the browser had the body already */
    bool is_retyped = is_cached || needs_label(exchange, body);
    AUTO_FREE char *reason = scrubbed(self, is_cached ? "OK" : json_string(got, "statusText", ""));
    AUTO_FREE char *type = scrubbed(self, json_string(got, "mimeType", "text/plain"));

    warc_add_line(head, "HTTP/1.1 %03d %s", is_cached ? 200 : status, reason);
    add_headers(self, json_get(got, "headers"), untrue + !is_retyped, head);
    if (is_retyped)
        warc_add_line(head, "Content-Type: %s%s", type, body->is_text ? "; charset=utf-8" : "");
    warc_add_line(head, "Content-Length: %zu", body->bytes.length);
}

/* Without a `body`, it is the request alone. */
static int write_exchange(struct writer *self, const cJSON *exchange, const struct body *body)
{
    AUTO_FREE char *target = target_of(self, url_of(exchange));
    AUTO_FREE char *request_id = warc_new_id(), *id = warc_new_id();
    AUTO_JSON cJSON *server = response_server(json_get(exchange, "response"));
    AUTO_WARC_RECORD struct warc_record record = {0};

    if (write_request(self, exchange, target, request_id) < 0)
        return -1;
    if (body ? body->lack && !json_get(exchange, "ended.redirect")
             : !json_get(exchange, "response") && !json_get(exchange, "ended"))
        note_lack(self, target);
    if (!body)
        return 0;
    begin(self, &record, "response", json_number(exchange, "sent.wallTime", 0), target);
    warc_add_field(&record.fields, "WARC-Concurrent-To", request_id);
    if (json_string(server, "address", NULL))
        warc_add_field(&record.fields, "WARC-IP-Address", json_string(server, "address", ""));
    add_response_head(self, exchange, body, &record.head);
    return end_message(self, &record, "response", id, body);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

static bool has_whole_twin(const struct writer *self, const cJSON *exchange)
{
    return json_is(exchange, "sent.request.method", "GET") &&
           tfind(url_of(exchange), &self->whole, by_text);
}

static int write_or_hold(struct writer *self, const cJSON *exchange)
{
    int status = json_int(exchange, "response.status", 0);
    AUTO_BODY struct body body = {0};

    if (json_is(exchange, "sent.type", "WebSocket"))
        tab_warn(self->exchanges.tab, "a WARC has no place for the page's WebSockets");
    if (!starts_with(url_of(exchange), "http"))
        return 0;
    if (!status)
        return write_exchange(self, exchange, NULL);
    if (exchanges_read_body(&self->exchanges, exchange, &body) < 0)
        return -1;
    if (body.lack && !json_get(exchange, "ended.redirect")) {
        self->held = xrealloc(self->held, (self->held_count + 1) * sizeof *self->held);
        self->held[self->held_count++] = (struct held){exchange, body};
        body = (struct body){0};
        return 0;
    }
    if (status == 200 && json_is(exchange, "sent.request.method", "GET") &&
        !has_whole_twin(self, exchange))
        tsearch(xstrdup(url_of(exchange)), &self->whole, by_text);
    return write_exchange(self, exchange, &body);
}

/* Players choose among a URL's responses by time alone, so a cut one would hide a whole one. */
static int write_exchanges(struct writer *self)
{
    const cJSON *exchange;

    cJSON_ArrayForEach (exchange, self->exchanges.list)
        if (write_or_hold(self, exchange) < 0)
            return -1;
    for (size_t i = 0; i < self->held_count; i++) {
        const struct held *held = &self->held[i];
        if (write_exchange(self, held->exchange,
                           has_whole_twin(self, held->exchange) ? NULL : &held->body) < 0)
            return -1;
    }
    return 0;
}

static int write_info(struct writer *self)
{
    static char text[] = "software: fcvm/" FCVM_VERSION "\r\nformat: WARC File Format 1.1\r\n";
    AUTO_WARC_RECORD struct warc_record record = {0};

    begin(self, &record, "warcinfo", clock_ms(CLOCK_REALTIME) / 1e3, NULL);
    warc_add_field(&record.fields, "Content-Type", "application/warc-fields");
    return warc_record_write(&record, self->info_id, &(struct buf){text, strlen(text)}, self->file);
}

static int write_picture(struct writer *self, const struct buf files[FORMAT_COUNT])
{
    struct tab *tab = self->exchanges.tab;
    const struct document *shown = &tab_navigation(tab)->shown;
    AUTO_FREE char *page = target_of(self, shown->loaded_url ?: shown->url ?: tab_url(tab));
    AUTO_FREE char *target = xformat("urn:view:%s", page), *id = warc_new_id();
    AUTO_WARC_RECORD struct warc_record record = {0};

    for (int format = FORMAT_JPEG; format <= FORMAT_WEBP; format++) {
        if (!files[format].length)
            continue;
        begin(self, &record, "resource", clock_ms(CLOCK_REALTIME) / 1e3, target);
        warc_add_line(&record.fields, "Content-Type: image/%s", format_name(format));
        return warc_record_write(&record, id, &files[format], self->file);
    }
    return 0;
}

int warc_capture(struct tab *tab, const struct needles *needles, struct buf files[FORMAT_COUNT])
{
    __attribute__((cleanup(writer_free))) struct writer self = {
        exchanges_open(tab, "WARC", needles), &files[FORMAT_WARC], warc_new_id()};

    if (write_info(&self) < 0 || write_exchanges(&self) < 0 || write_picture(&self, files) < 0)
        return -1;
    if (self.lacking)
        cut_because(tab, "the WARC lacks all or part of %zu %s %.500s", self.lacking,
                    self.lacking == 1 ? "body, that of" : "bodies, such as that of",
                    self.first_lacking);
    return 0;
}
