#include "capture/exchanges.h"

#include "base/text.h"
#include "base/wait.h"
#include "tab/cut.h"

enum { BODIES_MAX = 64 * MIB, FRAMING_MAX = 40 /* bytes on the wire of an empty body */ };

#define UTF8_MARK "\xef\xbb\xbf"

/* Chromium reports no request for a link with the attribute "download", though it makes one. */
static void add_unreported(struct tab *tab, cJSON *exchanges)
{
    for (size_t i = 0; i < tab_downloads(tab)->count; i++) {
        const char *url = tab_downloads(tab)->each[i].url;
        bool known = !starts_with(url, "http");
        const cJSON *each;

        cJSON_ArrayForEach (each, exchanges)
            known |= json_is(each, "sent.request.url", url);
        if (!known)
            cJSON_AddItemToArray(
                exchanges,
                json_make("{'sent':{'wallTime':%f,'request':{'url':%s}},"
                          "'ended':{'errorText':'a download, whose response is not known'}}",
                          tab_log(tab)->wall_time, url));
    }
}

struct exchanges exchanges_open(struct tab *tab, const char *format, const struct needles *needles)
{
    cJSON *list = request_log_exchanges(tab_log(tab));

    if (tab_log(tab)->overflowed)
        cut_because(tab, "the %s has reached its limit of requests", format);
    add_unreported(tab, list);
    return (struct exchanges){.tab = tab,
                              .format = format,
                              .list = list,
                              .scrubber = scrubber_open(needles),
                              .until = deadline_in(tab_spare_seconds(tab))};
}

void exchanges_close(struct exchanges *exchanges)
{
    cJSON_Delete(TAKE(exchanges->list));
    scrubber_close(&exchanges->scrubber);
}

/* Undoes a browser's reading of bytes as Latin-1. Unlike iconv's windows-1252, it has no gaps. */
static bool to_latin1(const struct buf *text, struct buf *into)
{
    static const uint16_t from_0x80[32] = {
        0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021, 0x2c6,  0x2030, 0x160,
        0x2039, 0x152,  0x8d,   0x17d,  0x8f,   0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};

    for (size_t at = 0, size; at < text->length; at += size) {
        uint32_t point = 0;
        size = utf8_decode(text->data + at, text->length - at, &point);
        for (uint32_t i = 0; point > 0xff && i < COUNT(from_0x80); i++)
            point = point == from_0x80[i] ? 0x80 + i : point;
        if (!size || point > 0xff)
            return false;
        buf_add(into, &(char){(char)point}, 1);
    }
    return true;
}

static bool is_secret(const struct tab *tab, const char *name)
{
    static const char *const always[] = {"cookie", "set-cookie", "authorization",
                                         "proxy-authorization"};

    for (size_t i = 0; i < COUNT(always); i++)
        if (!strcasecmp(name, always[i]))
            return true;
    return secrets_find(&tab_settings(tab)->secrets, SECRET_HEADER, name);
}

/* A renderer reads a header as Latin-1, though sites send UTF-8. The caller frees it. */
static char *as_sent(const char *value)
{
    AUTO_BUF struct buf bytes = {0};
    bool was_utf8 = to_latin1(&(struct buf){(char *)value, strlen(value)}, &bytes) &&
                    utf8_valid(bytes.data, bytes.length);

    return was_utf8 ? buf_take(&bytes) : xstrdup(value);
}

/* CDP joins the values of a repeated header with newlines. */
cJSON *exchanges_headers(const struct exchanges *exchanges, const cJSON *headers)
{
    cJSON *list = cJSON_CreateArray();

    for (cJSON *each = cJSON_IsObject(headers) ? headers->child : NULL; each; each = each->next) {
        if (!cJSON_IsString(each) || is_secret(exchanges->tab, each->string))
            continue;
        AUTO_FREE char *values = as_sent(each->valuestring);
        for (char *rest = values, *value; (value = strsep(&rest, "\n"));)
            cJSON_AddItemToArray(list, json_make("{'name':%s,'value':%s}", each->string, value));
    }
    return list;
}

/* Leaves *reply NULL if the browser has no answer. */
static int ask(struct exchanges *self, const char *session, const char *method,
               const cJSON *exchange, cJSON **reply)
{
    struct tab *tab = self->tab;
    double until = strcmp(session, tab_session(tab)) ? self->until : NO_DEADLINE;

    if (tab_has_flag(tab, TAB_SILENT) || now_ms() >= until)
        return 0;
    int id = cdp_send(tab_cdp(tab), session, method,
                      json_make("{'requestId':%j}", json_get(exchange, "id")));
    *reply = tab_await_until(tab, id, until);
    return *reply || error_code() == ERROR_BROWSER || tab_time_is_up(tab, until) ? 0 : -1;
}

/* The page may still have the body of a frame or a worker that has gone. */
static int fetch(struct exchanges *self, const cJSON *exchange, const char *method, const char *key,
                 struct body *body)
{
    const char *page = tab_session(self->tab), *session = json_string(exchange, "session", page);
    AUTO_JSON cJSON *reply = NULL;

    if (self->bytes > BODIES_MAX) {
        cut_because(self->tab, "the %s has reached its limit of bodies", self->format);
        body->lack = BODY_PAST_LIMIT;
        return 0;
    }
    if (ask(self, session, method, exchange, &reply) < 0 ||
        (!reply && strcmp(session, page) != 0 && ask(self, page, method, exchange, &reply) < 0))
        return -1;
    const char *text = json_string(reply, key, NULL);
    body->is_text = text && !json_true(reply, "base64Encoded");
    if (body->is_text)
        json_string_bytes(text, &body->bytes);
    else if (!text || base64_decode(text, &body->bytes) < 0)
        body->lack = BODY_NOT_KEPT;
    self->bytes += body->bytes.length;
    return 0;
}

static void finish(const struct exchanges *self, struct body *body)
{
    struct buf *bytes = &body->bytes;

    body->size = bytes->length;
    scrub_bytes(self->scrubber, bytes, body->lack ? SCRUB_MESSAGE : SCRUB_TEXT);
    body->is_text &=
        strlen(buf_text(bytes)) == bytes->length && utf8_valid(bytes->data, bytes->length);
}

static const char *header(const cJSON *exchange, const char *name)
{
    return cJSON_GetStringValue(cJSON_GetObjectItem(json_get(exchange, "response.headers"), name));
}

/* The length of the decoded body by its headers, or -1. */
static double declared_length(const cJSON *exchange)
{
    const char *length = header(exchange, "Content-Length");

    return length && !header(exchange, "Content-Encoding") ? strtod(length, NULL) : -1;
}

/* Chromium gives an empty body for one that the page read as a blob, so others must be asked. */
static bool had_bytes(const cJSON *exchange)
{
    double on_wire = json_number(exchange, "ended.encodedDataLength", 0) -
                     json_number(exchange, "response.encodedDataLength", 0);
    double declared = declared_length(exchange);

    return declared >= 0 ? declared > 0 : json_get(exchange, "received") || on_wire > FRAMING_MAX;
}

/* A document, a script or a style may have been read in a charset that its headers do not name. */
static bool was_read_as_latin1(const cJSON *exchange)
{
    const char *charset = json_string(exchange, "response.charset", "");

    if (*charset)
        return !strcasecmp(charset, "iso-8859-1") || !strcasecmp(charset, "windows-1252");
    return json_is(exchange, "sent.type", "Fetch") || json_is(exchange, "sent.type", "XHR");
}

/*
 * A renderer gives text decoded, and not always as the page decoded it: text/plain is Latin-1 to it
 * and UTF-8 to fetch(). The count of bytes that arrived shows whether it changed any, and checks a
 * guess at what they were.
 */
static void undo_decoding(const cJSON *exchange, struct body *body)
{
    double received = json_number(exchange, "received", declared_length(exchange));
    struct buf *text = &body->bytes;
    AUTO_BUF struct buf guess = {0};
    bool is_likely = true;

    if ((double)text->length == received)
        return;
    if ((double)(text->length + strlen(UTF8_MARK)) == received) {
        buf_add_text(&guess, UTF8_MARK);
        buf_add(&guess, text->data, text->length);
    } else {
        is_likely = to_latin1(text, &guess) &&
                    (utf8_valid(guess.data, guess.length) || was_read_as_latin1(exchange));
    }
    body->is_recoded = !is_likely || (double)guess.length != received;
    if (!body->is_recoded) {
        buf_free(text);
        buf_move(text, &guess);
    }
}

static bool has_no_body(const cJSON *exchange)
{
    int status = json_int(exchange, "response.status", 0);

    return status < 200 || status == 204 || status == 205 ||
           json_is(exchange, "sent.request.method", "HEAD") ||
           json_is(exchange, "sent.type", "Preflight");
}

static enum body_lack lack_of(const cJSON *exchange, const struct body *body)
{
    double length = (double)body->bytes.length;

    if (length == declared_length(exchange))
        return BODY_WHOLE;
    if (body->lack == BODY_PAST_LIMIT)
        return BODY_PAST_LIMIT;
    if (!json_get(exchange, "ended.encodedDataLength"))
        return json_get(exchange, "ended") ? BODY_BROKEN_OFF : BODY_UNFINISHED;
    bool is_short = length ? !body->is_text && length < json_number(exchange, "received", 0)
                           : had_bytes(exchange);
    return is_short ? BODY_NOT_KEPT : body->lack;
}

int exchanges_read_body(struct exchanges *exchanges, const cJSON *exchange, struct body *body)
{
    if (has_no_body(exchange))
        return 0;
    /* The browser does not read a redirect's body, and its id now stands for the next request. */
    if (json_get(exchange, "ended.redirect")) {
        if (declared_length(exchange) > 0 || header(exchange, "Transfer-Encoding"))
            body->lack = BODY_NOT_KEPT;
        return 0;
    }
    if (fetch(exchanges, exchange, "Network.getResponseBody", "body", body) < 0)
        return -1;
    if (body->is_text && body->bytes.length)
        undo_decoding(exchange, body);
    body->lack = lack_of(exchange, body);
    finish(exchanges, body);
    return 0;
}

/* The event that began a request has its body only if that is short, and has no file in it. */
static bool join_parts(const cJSON *parts, struct buf *into)
{
    const cJSON *part;

    cJSON_ArrayForEach (part, parts) {
        const char *digits = json_string(part, "bytes", NULL);
        if (!digits || base64_decode(digits, into) < 0) {
            buf_free(into);
            return false;
        }
    }
    return cJSON_GetArraySize(parts);
}

int exchanges_read_sent(struct exchanges *exchanges, const cJSON *exchange, struct body *body)
{
    const cJSON *request = json_get(exchange, "sent.request");

    if (json_true(request, "hasPostData") &&
        !join_parts(json_get(request, "postDataEntries"), &body->bytes) &&
        fetch(exchanges, exchange, "Network.getRequestPostData", "postData", body) < 0)
        return -1;
    finish(exchanges, body);
    return 0;
}
