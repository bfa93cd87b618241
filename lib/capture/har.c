#include "capture/har.h"

#include "base/text.h"
#include "capture/exchanges.h"
#include "tab/response.h"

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

static cJSON *request_of(const struct exchanges *exchanges, const cJSON *exchange)
{
    const cJSON *sent = json_get(exchange, "sent.request");
    const char *url = json_string(sent, "url", ""), *body = json_string(sent, "postData", NULL);
    AUTO_FREE char *restored = local_restore(tab_local(exchanges->tab), url);
    cJSON *request = json_make(
        "{'method':%s,'url':%s,'httpVersion':%s,'cookies':[],'headersSize':-1,'bodySize':%d}",
        json_string(sent, "method", "GET"), restored,
        json_string(exchange, "response.protocol", ""), body ? (int)strlen(body) : 0);

    json_set(request, "headers", exchanges_headers(exchanges, json_get(sent, "headers")));
    json_set(request, "queryString", query_list(url));
    if (body)
        json_set(request, "postData",
                 json_make("{'mimeType':%s,'text':%s}",
                           json_string(sent, "headers.Content-Type", ""), body));
    return request;
}

static cJSON *response_of(const struct exchanges *exchanges, const cJSON *exchange)
{
    const cJSON *got = json_get(exchange, "response");
    const char *failure = json_string(exchange, "ended.errorText", NULL);
    cJSON *response =
        json_make("{'status':%d,'statusText':%s,'httpVersion':%s,'cookies':[],'redirectURL':%s,"
                  "'headersSize':-1,'bodySize':-1,'content':{'size':0,'mimeType':%s}}",
                  json_int(got, "status", 0), json_string(got, "statusText", ""),
                  json_string(got, "protocol", ""), json_string(exchange, "ended.redirect", ""),
                  json_string(got, "mimeType", "x-unknown"));

    json_set(response, "headers", exchanges_headers(exchanges, json_get(got, "headers")));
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

/* A HAR has no place for part of a body. */
static int add_body(struct exchanges *exchanges, const cJSON *exchange, cJSON *content)
{
    AUTO_BODY struct body body = {0};

    if (!json_get(exchange, "ended.encodedDataLength"))
        return 0;
    if (exchanges_read_body(exchanges, exchange, &body) < 0)
        return -1;
    if (body.lack) {
        json_set_string(content, "comment",
                        body.lack == BODY_PAST_LIMIT ? "the HAR had reached its limit of bodies"
                                                     : "the browser did not keep the body");
        return 0;
    }
    bool binary = !body.is_text && body.bytes.length;
    AUTO_FREE char *digits = binary ? base64_encode(body.bytes.data, body.bytes.length) : NULL;
    if (binary)
        json_set_string(content, "encoding", "base64");
    json_set_number(content, "size", (double)body.size);
    json_set_string(content, "text", digits ?: buf_text(&body.bytes));
    return 0;
}

static cJSON *entry_of(const struct exchanges *exchanges, const cJSON *exchange)
{
    cJSON *entry = json_make("{'pageref':'page_1','cache':{},'_resourceType':%s}",
                             json_string(exchange, "sent.type", "Other"));

    json_set(entry, "startedDateTime",
             response_time(json_number(exchange, "sent.wallTime", 0), true));
    json_set(entry, "request", request_of(exchanges, exchange));
    json_set(entry, "response", response_of(exchanges, exchange));
    add_timings(entry, exchange);
    response_add_to_entry(json_get(exchange, "response"), entry);
    if (json_get(exchange, "messages"))
        json_set(entry, "_webSocketMessages", json_copy(json_get(exchange, "messages")));
    return entry;
}

int har_capture(struct tab *tab, const char *title, const struct needles *needles, struct buf *file)
{
    AUTO_EXCHANGES struct exchanges exchanges = exchanges_open(tab, "HAR", needles);
    AUTO_JSON cJSON *timing = navigation_timing(tab_navigation(tab));
    AUTO_JSON cJSON *began =
        response_time(json_number(exchanges.list->child, "sent.wallTime", 0), true);
    AUTO_JSON cJSON *har = json_make(
        "{'log':{'version':'1.2','creator':{'name':'fcvm','version':%s},'pages':[{'id':'page_1',"
        "'startedDateTime':%j,'title':%s,'pageTimings':{'onContentLoad':%f,'onLoad':%f}}],'entries'"
        ":[]}}",
        FCVM_VERSION, began, title, json_number(timing, "dom_ms", -1),
        json_number(timing, "load_ms", -1));
    const cJSON *exchange;

    scrub_json(exchanges.scrubber, json_get(har, "log.pages"));
    cJSON_ArrayForEach (exchange, exchanges.list) {
        cJSON *entry = entry_of(&exchanges, exchange);
        if (strings_have(&tab_log(tab)->from_cache, json_string(exchange, "id", "?")))
            json_set_string(entry, "_fromCache", "disk");
        scrub_json(exchanges.scrubber, entry);
        json_append(json_get(har, "log"), "entries", entry);
        if (add_body(&exchanges, exchange, json_get(entry, "response.content")) < 0)
            return -1;
    }
    AUTO_FREE char *text = json_print(har);
    buf_printf(file, "%s\n", text);
    return 0;
}
