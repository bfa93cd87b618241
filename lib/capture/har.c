#include "capture/har.h"

#include "base/text.h"
#include "base/wait.h"
#include "secret/scrub.h"
#include "tab/cut.h"
#include "tab/response.h"

enum { BODIES_MAX = 64 * MIB };

static bool is_secret(const struct tab *tab, const char *name)
{
    static const char *const always[] = {"cookie", "set-cookie", "authorization",
                                         "proxy-authorization"};

    for (size_t i = 0; i < COUNT(always); i++)
        if (!strcasecmp(name, always[i]))
            return true;
    return secrets_find(&tab_settings(tab)->secrets, SECRET_HEADER, name);
}

/* CDP joins the values of a repeated header with newlines. */
static cJSON *header_list(const struct tab *tab, const cJSON *headers)
{
    cJSON *list = cJSON_CreateArray();

    for (cJSON *each = cJSON_IsObject(headers) ? headers->child : NULL; each; each = each->next) {
        if (!cJSON_IsString(each) || is_secret(tab, each->string))
            continue;
        AUTO_FREE char *values = xstrdup(each->valuestring);
        for (char *rest = values, *value; (value = strsep(&rest, "\n"));)
            cJSON_AddItemToArray(list, json_make("{'name':%s,'value':%s}", each->string, value));
    }
    return list;
}

static cJSON *query_list(const char *url)
{
    const char *mark = strchr(url, '?');
    AUTO_FREE char *query = xstrdup(mark ? mark + 1 : "");
    cJSON *list = cJSON_CreateArray();

    for (char *rest = query, *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        if (*name || value)
            cJSON_AddItemToArray(list,
                                 json_make("{'name':%s,'value':%s}", name, value ? value : ""));
    }
    return list;
}

static cJSON *request_of(const struct tab *tab, const cJSON *exchange)
{
    const cJSON *sent = json_get(exchange, "sent.request");
    const char *url = json_string(sent, "url", ""), *body = json_string(sent, "postData", NULL);
    AUTO_FREE char *restored = local_restore(tab_local(tab), url);
    cJSON *request = json_make(
        "{'method':%s,'url':%s,'httpVersion':%s,'cookies':[],'headersSize':-1,'bodySize':%d}",
        json_string(sent, "method", "GET"), restored,
        json_string(exchange, "response.protocol", ""), body ? (int)strlen(body) : 0);

    json_set(request, "headers", header_list(tab, json_get(sent, "headers")));
    json_set(request, "queryString", query_list(url));
    if (body)
        json_set(request, "postData",
                 json_make("{'mimeType':%s,'text':%s}",
                           json_string(sent, "headers.Content-Type", ""), body));
    return request;
}

static cJSON *response_of(const struct tab *tab, const cJSON *exchange)
{
    const cJSON *got = json_get(exchange, "response");
    const char *failure = json_string(exchange, "ended.errorText", NULL);
    cJSON *response =
        json_make("{'status':%d,'statusText':%s,'httpVersion':%s,'cookies':[],'redirectURL':%s,"
                  "'headersSize':-1,'bodySize':-1,'content':{'size':0,'mimeType':%s}}",
                  json_int(got, "status", 0), json_string(got, "statusText", ""),
                  json_string(got, "protocol", ""), json_string(exchange, "ended.redirect", ""),
                  json_string(got, "mimeType", "x-unknown"));

    json_set(response, "headers", header_list(tab, json_get(got, "headers")));
    if (failure || !(json_get(exchange, "ended") || json_int(got, "status", 0) == 101))
        json_set_string(response, "_error", failure ? failure : "unfinished");
    return response;
}

/* The ms between two marks of a ResourceTiming, or `otherwise` if that phase did not happen. */
static double span(const cJSON *timing, const char *from, const char *to, double otherwise)
{
    double start = json_number(timing, from, -1), end = json_number(timing, to, -1);
    return start >= 0 && end >= start ? end - start : otherwise;
}

static void add_timings(cJSON *entry, const cJSON *exchange)
{
    const cJSON *timing = json_get(exchange, "response.timing");
    double began = json_number(exchange, "sent.timestamp", 0);
    double ended = json_number(exchange, "ended.timestamp", began);
    double dns = span(timing, "dnsStart", "dnsEnd", -1);
    double connect = span(timing, "connectStart", "connectEnd", -1);
    double send = span(timing, "sendStart", "sendEnd", 0);
    double wait = span(timing, "sendEnd", "receiveHeadersEnd", 0);
    double receive = MAX((ended - json_number(timing, "requestTime", began)) * 1e3 -
                             json_number(timing, "receiveHeadersEnd", 0),
                         0);
    double known = MAX(dns, 0) + MAX(connect, 0) + send + wait + receive;
    double blocked = MAX((ended - began) * 1e3 - known, 0);

    json_set_number(entry, "time", blocked + known);
    json_set(
        entry, "timings",
        json_make("{'blocked':%f,'dns':%f,'connect':%f,'ssl':%f,'send':%f,'wait':%f,'receive':%f}",
                  blocked, dns, connect, span(timing, "sslStart", "sslEnd", -1), send, wait,
                  receive));
}

struct bodies {
    const struct scrubber *scrubber;
    size_t bytes;
    double until; /* for frames and workers, which may hang without harm to the page */
};

/* The browser has no body for a redirect, a failure, or a document or worker that has gone. */
static int add_body(struct tab *tab, const cJSON *exchange, cJSON *content, struct bodies *bodies)
{
    const char *session = json_string(exchange, "session", "");
    double until = strcmp(session, tab_session(tab)) ? bodies->until : NO_DEADLINE;
    AUTO_JSON cJSON *reply = NULL;
    AUTO_BUF struct buf bytes = {0};

    if (!json_get(exchange, "ended.encodedDataLength"))
        return 0;
    if (bodies->bytes > BODIES_MAX)
        cut_because(tab, "the HAR has reached its limit of bodies");
    if (bodies->bytes > BODIES_MAX)
        return 0;
    if (!tab_has_flag(tab, TAB_SILENT) && now_ms() < until) {
        int id = cdp_send(tab_cdp(tab), session, "Network.getResponseBody",
                          json_make("{'requestId':%j}", json_get(exchange, "id")));
        reply = tab_await_until(tab, id, until);
        if (!reply && error_code() != ERROR_BROWSER && !tab_time_is_up(tab, until))
            return -1;
    }
    const char *text = json_string(reply, "body", NULL);
    if (!text) {
        json_set_string(content, "comment", "the browser did not keep the body");
        return 0;
    }
    bool binary = json_true(reply, "base64Encoded") && base64_decode(text, &bytes) == 0;
    if (binary)
        json_set_string(content, "encoding", "base64");
    else
        json_string_bytes(text, &bytes);
    json_set_number(content, "size", (double)bytes.length);
    bodies->bytes += strlen(text);
    if (!binary) {
        buf_free(&bytes);
        buf_add_text(&bytes, text);
    }
    scrub_bytes(bodies->scrubber, &bytes, SCRUB_TEXT);
    AUTO_FREE char *kept = binary ? base64_encode(bytes.data, bytes.length) : buf_take(&bytes);
    json_set_string(content, "text", kept);
    return 0;
}

static cJSON *entry_of(const struct tab *tab, const cJSON *exchange)
{
    cJSON *entry = json_make("{'pageref':'page_1','cache':{},'_resourceType':%s}",
                             json_string(exchange, "sent.type", "Other"));

    json_set(entry, "startedDateTime",
             response_time(json_number(exchange, "sent.wallTime", 0), true));
    json_set(entry, "request", request_of(tab, exchange));
    json_set(entry, "response", response_of(tab, exchange));
    add_timings(entry, exchange);
    response_add_to_entry(json_get(exchange, "response"), entry);
    if (json_get(exchange, "messages"))
        json_set(entry, "_webSocketMessages", json_copy(json_get(exchange, "messages")));
    return entry;
}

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

int har_capture(struct tab *tab, const char *title, const struct needles *needles, struct buf *file)
{
    AUTO_JSON cJSON *exchanges = request_log_exchanges(tab_log(tab));
    AUTO_JSON cJSON *timing = navigation_timing(tab_navigation(tab));
    AUTO_JSON cJSON *began = response_time(json_number(exchanges->child, "sent.wallTime", 0), true);
    AUTO_JSON cJSON *har = json_make(
        "{'log':{'version':'1.2','creator':{'name':'fcvm','version':%s},'pages':[{'id':'page_1',"
        "'startedDateTime':%j,'title':%s,'pageTimings':{'onContentLoad':%f,'onLoad':%f}}],'entries'"
        ":[]}}",
        FCVM_VERSION, began, title, json_number(timing, "dom_ms", -1),
        json_number(timing, "load_ms", -1));
    const cJSON *exchange;
    AUTO_SCRUBBER struct scrubber *scrubber = scrubber_open(needles);
    struct bodies bodies = {scrubber, 0, deadline_in(tab_spare_seconds(tab))};

    scrub_json(scrubber, json_get(har, "log.pages"));
    if (tab_log(tab)->overflowed)
        cut_because(tab, "the HAR has reached its limit of requests");
    add_unreported(tab, exchanges);
    cJSON_ArrayForEach (exchange, exchanges) {
        cJSON *entry = entry_of(tab, exchange);
        if (strings_have(&tab_log(tab)->from_cache, json_string(exchange, "id", "?")))
            json_set_string(entry, "_fromCache", "disk");
        scrub_json(scrubber, entry);
        json_append(json_get(har, "log"), "entries", entry);
        if (add_body(tab, exchange, json_get(entry, "response.content"), &bodies) < 0)
            return -1;
    }
    AUTO_FREE char *text = json_print(har);
    buf_printf(file, "%s\n", text);
    return 0;
}
