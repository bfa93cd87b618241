#include "tab/request_log.h"

#include "base/text.h"
#include "base/wait.h"

enum { OPEN_MAX = 5000, ID_MAX = 100, KEPT_BYTES_MAX = 32 * MIB };

/* A script that has twice been kept waiting this long by one URL, and asks again, is polling. */
enum { POLL_MS = 500, POLLS_TO_TELL = 2 };

void request_log_begin(struct request_log *log, bool keep_exchanges)
{
    *log = (struct request_log){.failed = cJSON_CreateArray(),
                                .errors = cJSON_CreateArray(),
                                .exchanges = keep_exchanges ? cJSON_CreateArray() : NULL};
}

static void forget(struct request_log *log, struct open_request *request)
{
    free(request->id);
    free(request->url);
    cJSON_Delete(request->exchange);
    memmove(request, request + 1,
            (size_t)(log->open + --log->open_count - request) * sizeof *request);
}

void request_log_free(struct request_log *log)
{
    while (log->open_count)
        forget(log, &log->open[log->open_count - 1]);
    free(log->open);
    free(log->polled);
    strings_free(&log->from_cache);
    cJSON_Delete(log->failed);
    cJSON_Delete(log->errors);
    cJSON_Delete(log->exchanges);
}

static void add_bounded(cJSON *list, cJSON *item)
{
    if (cJSON_GetArraySize(list) < REQUEST_LOG_LIST_MAX)
        cJSON_AddItemToArray(list, item);
    else
        cJSON_Delete(item);
}

static void keep(struct request_log *log, struct open_request *request, const char *key,
                 const cJSON *part)
{
    if (!request->exchange || log->overflowed)
        return;
    AUTO_FREE char *text = json_print(part);
    log->kept_bytes += strlen(text);
    log->overflowed = log->kept_bytes > KEPT_BYTES_MAX;
    json_set(request->exchange, key, json_copy(part));
}

static void keep_session(struct request_log *log, struct open_request *request, const char *session)
{
    AUTO_JSON cJSON *holder = request->exchange ? cJSON_CreateString(session) : NULL;

    keep(log, request, "session", holder);
}

static bool is_polled(const struct request_log *log, const char *url)
{
    size_t length = strcspn(url, "?");
    return log->polled && strlen(log->polled) == length && !strncmp(log->polled, url, length);
}

static enum request_kind kind_of(const struct request_log *log, const char *type, const char *url)
{
    if (!strcmp(type, "Image") || !strcmp(type, "Font"))
        return REQUEST_DRAWN;
    if (!strcmp(type, "XHR") || !strcmp(type, "Fetch"))
        return log->polls >= POLLS_TO_TELL && is_polled(log, url) ? REQUEST_STREAM : REQUEST_SCRIPT;
    return !strcmp(type, "EventSource") || !strcmp(type, "Ping") ? REQUEST_STREAM : REQUEST_OTHER;
}

static bool is_stream(const cJSON *params)
{
    return json_is(params, "type", "Media") ||
           json_is(params, "response.mimeType", "text/event-stream");
}

static void end(struct request_log *log, struct open_request *request, const cJSON *params)
{
    if (request->kind != REQUEST_STREAM)
        log->last_ended = now_ms();
    if (request->kind == REQUEST_SCRIPT && now_ms() - request->began >= POLL_MS) {
        log->polls = is_polled(log, request->url) ? log->polls + 1 : 1;
        free(log->polled);
        log->polled = xstrndup(request->url, strcspn(request->url, "?"));
    }
    keep(log, request, "ended", params);
    if (request->exchange)
        cJSON_AddItemToArray(log->exchanges, TAKE(request->exchange));
    forget(log, request);
}

static void sent(struct request_log *log, struct open_request *previous, const char *id,
                 const cJSON *params)
{
    if (previous && !json_get(params, "redirectResponse")) {
        forget(log, previous);
    } else if (previous) {
        AUTO_JSON cJSON *ended =
            json_make("{'timestamp':%j,'redirect':%j}", json_get(params, "timestamp"),
                      json_get(params, "request.url"));
        keep(log, previous, "response", json_get(params, "redirectResponse"));
        end(log, previous, ended);
    }
    if (strlen(id) > ID_MAX || log->open_count >= OPEN_MAX) {
        log->overflowed = true;
        return;
    }
    struct open_request request = {
        xstrdup(id), xstrndup(json_string(params, "request.url", ""), REQUEST_LOG_TEXT_MAX)};
    request.kind = kind_of(log, json_string(params, "type", ""), request.url);
    request.by_style =
        json_is(params, "initiator.type", "parser") && !json_get(params, "initiator.lineNumber");
    request.began = now_ms();
    log->timestamp = json_number(params, "timestamp", 0);
    log->wall_time = json_number(params, "wallTime", 0);
    if (log->exchanges && !log->overflowed && !starts_with(request.url, "data:"))
        request.exchange = json_make("{'id':%s}", id);
    keep(log, &request, "sent", params);
    log->open = xrealloc(log->open, (log->open_count + 1) * sizeof request);
    log->open[log->open_count++] = request;
}

static void note_failure(struct request_log *log, struct open_request *request, int status,
                         const char *text)
{
    AUTO_FREE char *error = text ? xstrndup(text, ID_MAX) : NULL;
    cJSON *failure = json_make("{'url':%s,'status':null,'error':%s}", request->url, error);

    if (status)
        json_set_number(failure, "status", status);
    request->failed = true;
    add_bounded(log->failed, failure);
}

static struct open_request *find_open(const struct request_log *log, const char *id)
{
    for (size_t i = log->open_count; i--;)
        if (!strcmp(log->open[i].id, id))
            return &log->open[i];
    return NULL;
}

static void network_event(struct request_log *log, const char *session, const char *method,
                          const cJSON *params)
{
    const char *id = json_string(params, "requestId", "");
    struct open_request *request = find_open(log, id);

    if (!strcmp(method, "requestWillBeSent")) {
        sent(log, request, id, params);
    } else if (request && !strcmp(method, "responseReceived")) {
        keep(log, request, "response", json_get(params, "response"));
        keep_session(log, request, session);
        if (is_stream(params))
            request->kind = REQUEST_STREAM;
        if (json_int(params, "response.status", 0) >= 400)
            note_failure(log, request, json_int(params, "response.status", 0), NULL);
    } else if (request && !strcmp(method, "loadingFailed")) {
        if (!json_true(params, "canceled") && !request->failed)
            note_failure(log, request, 0, json_string(params, "errorText", ""));
        end(log, request, params);
    } else if (request && !strcmp(method, "loadingFinished")) {
        keep_session(log, request, session);
        end(log, request, params);
    } else if (request && request->exchange && !strcmp(method, "dataReceived")) {
        double more = json_number(params, "dataLength", 0);
        if (more > 0)
            json_set_number(request->exchange, "received",
                            json_number(request->exchange, "received", 0) + more);
    }
}

/* Logs a request whose start Chromium may not report. For now it gets the last request's time. */
static void expect(struct request_log *log, const char *id, const char *type, const char *url)
{
    AUTO_JSON cJSON *made =
        json_make("{'type':%s,'timestamp':%f,'wallTime':%f,'request':{'url':%s}}", type,
                  log->timestamp, log->wall_time, url);

    sent(log, NULL, id, made);
    if (find_open(log, id))
        find_open(log, id)->kind = REQUEST_STREAM;
}

void request_log_service_worker(struct request_log *log, const cJSON *target)
{
    expect(log, json_string(target, "targetId", ""), "Script", json_string(target, "url", ""));
}

static void add_message(struct request_log *log, struct open_request *request, const char *way,
                        const cJSON *params)
{
    const char *data = json_string(params, "response.payloadData", "");
    double since =
        json_number(params, "timestamp", 0) - json_number(request->exchange, "sent.timestamp", 0);

    if (!request->exchange ||
        (log->overflowed |= (log->kept_bytes += strlen(data) + 64) > KEPT_BYTES_MAX))
        return;
    json_append(request->exchange, "messages",
                json_make("{'type':%s,'time':%f,'opcode':%d,'data':%s}", way,
                          json_number(request->exchange, "sent.wallTime", 0) + since,
                          json_int(params, "response.opcode", 1), data));
}

static void socket_event(struct request_log *log, const char *method, const cJSON *params)
{
    const char *id = json_string(params, "requestId", "");
    struct open_request *request = find_open(log, id);

    if (!request && !strcmp(method, "Created")) {
        expect(log, id, "WebSocket", json_string(params, "url", ""));
    } else if (!request) {
        return;
    } else if (!strcmp(method, "WillSendHandshakeRequest")) {
        AUTO_JSON cJSON *made = json_make(
            "{'type':'WebSocket','timestamp':%j,'wallTime':%j,'request':{'url':%j,'headers':%j}}",
            json_get(params, "timestamp"), json_get(params, "wallTime"),
            json_get(request->exchange, "sent.request.url"), json_get(params, "request.headers"));
        keep(log, request, "sent", made);
    } else if (!strcmp(method, "HandshakeResponseReceived")) {
        keep(log, request, "response", json_get(params, "response"));
    } else if (!strcmp(method, "FrameSent") || !strcmp(method, "FrameReceived")) {
        add_message(log, request, !strcmp(method, "FrameSent") ? "send" : "receive", params);
    } else if (!strcmp(method, "FrameError")) {
        const char *message = json_string(params, "errorMessage", "");
        AUTO_JSON cJSON *ended = json_make("{'errorText':%s}", strstr(message, "net::") ?: message);
        note_failure(log, request, 0, json_string(ended, "errorText", ""));
        end(log, request, ended);
    } else if (!strcmp(method, "Closed")) {
        end(log, request, params);
    }
}

static int by_start(const void *left, const void *right)
{
    double gap = json_number(*(cJSON *const *)left, "sent.timestamp", 0) -
                 json_number(*(cJSON *const *)right, "sent.timestamp", 0);
    return (gap > 0) - (gap < 0);
}

cJSON *request_log_exchanges(const struct request_log *log)
{
    size_t room = (size_t)cJSON_GetArraySize(log->exchanges) + OPEN_MAX, count = 0;
    AUTO_FREE const cJSON **all = xalloc(room * sizeof(cJSON *));
    cJSON *list = cJSON_CreateArray();
    const cJSON *each;

    cJSON_ArrayForEach (each, log->exchanges)
        all[count++] = each;
    for (size_t i = 0; i < log->open_count; i++)
        if (log->open[i].exchange)
            all[count++] = log->open[i].exchange;
    qsort(all, count, sizeof(cJSON *), by_start);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, json_copy(all[i]));
    return list;
}

/* A RemoteObject as a console shows it, without a stack. */
static void describe(const cJSON *object, struct buf *into)
{
    const cJSON *value = json_get(object, "value");
    const char *text = json_string(object, "value", json_string(object, "description", NULL));
    AUTO_FREE char *printed = !text && value ? json_print(value) : NULL;

    text = text ? text : printed ? printed : "undefined";
    const char *stack = strstr(text, "\n    at ");
    buf_add(into, text, stack ? (size_t)(stack - text) : strlen(text));
}

char *request_log_exception(const cJSON *details)
{
    AUTO_BUF struct buf text = {0};

    if (json_get(details, "exception"))
        describe(json_get(details, "exception"), &text);
    else
        buf_add_text(&text, json_string(details, "text", "an exception"));
    return xstrndup(buf_text(&text), REQUEST_LOG_TEXT_MAX);
}

static char *console_line(const cJSON *arguments)
{
    AUTO_BUF struct buf text = {0};
    const cJSON *argument;

    cJSON_ArrayForEach (argument, arguments) {
        buf_add_text(&text, text.length ? " " : "");
        describe(argument, &text);
    }
    return xstrndup(buf_text(&text), REQUEST_LOG_TEXT_MAX);
}

void request_log_event(struct request_log *log, const char *session, const char *method,
                       const cJSON *params)
{
    AUTO_FREE char *error = NULL;

    if (starts_with(method, "Network.webSocket"))
        socket_event(log, method + strlen("Network.webSocket"), params);
    else if (starts_with(method, "Network."))
        network_event(log, session, method + strlen("Network."), params);
    else if (!strcmp(method, "Runtime.exceptionThrown"))
        error = request_log_exception(json_get(params, "exceptionDetails"));
    else if (!strcmp(method, "Runtime.consoleAPICalled") &&
             (json_is(params, "type", "error") || json_is(params, "type", "assert")))
        error = console_line(json_get(params, "args"));
    if (error)
        add_bounded(log->errors, cJSON_CreateString(error));
}
