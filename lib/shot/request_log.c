#include "shot/request_log.h"

#include "base/text.h"

enum { OPEN_MAX = 5000, ID_MAX = 100, KEPT_BYTES_MAX = 32 * MIB };

void request_log_begin(struct request_log *log, bool keep_exchanges)
{
    *log = (struct request_log){cJSON_CreateObject(), cJSON_CreateArray(), cJSON_CreateArray(),
                                keep_exchanges ? cJSON_CreateArray() : NULL};
}

void request_log_free(struct request_log *log)
{
    cJSON_Delete(log->open);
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

static void keep(struct request_log *log, cJSON *exchange, const char *key, const cJSON *part)
{
    if (!log->exchanges || log->overflowed)
        return;
    AUTO_FREE char *text = json_print(part);
    log->kept_bytes += strlen(text);
    log->overflowed = log->kept_bytes > KEPT_BYTES_MAX;
    json_set(exchange, key, json_copy(part));
}

static void end(struct request_log *log, cJSON *exchange, const cJSON *params)
{
    keep(log, exchange, "ended", params);
    cJSON_DetachItemViaPointer(log->open, exchange);
    if (json_get(exchange, "sent"))
        cJSON_AddItemToArray(log->exchanges, exchange);
    else
        cJSON_Delete(exchange);
}

static void sent(struct request_log *log, cJSON *previous, const char *id, const cJSON *params)
{
    AUTO_FREE char *url = xstrndup(json_string(params, "request.url", ""), REQUEST_LOG_TEXT_MAX);

    if (previous) {
        AUTO_JSON cJSON *ended =
            json_make("{'timestamp':%j,'redirect':%j}", json_get(params, "timestamp"),
                      json_get(params, "request.url"));
        keep(log, previous, "response", json_get(params, "redirectResponse"));
        end(log, previous, ended);
    }
    if (strlen(id) > ID_MAX || cJSON_GetArraySize(log->open) >= OPEN_MAX) {
        log->overflowed = true;
        return;
    }
    cJSON *exchange = json_make("{'id':%s,'url':%s}", id, url);
    if (!starts_with(url, "data:"))
        keep(log, exchange, "sent", params);
    json_set(log->open, id, exchange);
}

static void note_failure(struct request_log *log, cJSON *exchange, int status, const char *text)
{
    AUTO_FREE char *error = text ? xstrndup(text, ID_MAX) : NULL;
    cJSON *failure =
        json_make("{'url':%j,'status':null,'error':%s}", json_get(exchange, "url"), error);

    if (status)
        json_set_number(failure, "status", status);
    json_set(exchange, "failed", cJSON_CreateTrue());
    add_bounded(log->failed, failure);
}

static void network_event(struct request_log *log, const char *method, const cJSON *params)
{
    const char *id = json_string(params, "requestId", "");
    cJSON *exchange = cJSON_GetObjectItemCaseSensitive(log->open, id);

    if (!strcmp(method, "requestWillBeSent")) {
        sent(log, exchange, id, params);
    } else if (exchange && !strcmp(method, "responseReceived")) {
        keep(log, exchange, "response", json_get(params, "response"));
        if (json_int(params, "response.status", 0) >= 400)
            note_failure(log, exchange, json_int(params, "response.status", 0), NULL);
    } else if (exchange && !strcmp(method, "loadingFailed")) {
        if (!json_true(params, "canceled") && !json_true(exchange, "failed"))
            note_failure(log, exchange, 0, json_string(params, "errorText", ""));
        end(log, exchange, params);
    } else if (exchange && !strcmp(method, "loadingFinished")) {
        end(log, exchange, params);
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
    cJSON_ArrayForEach (each, log->open)
        if (json_get(each, "sent"))
            all[count++] = each;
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

void request_log_event(struct request_log *log, const char *method, const cJSON *params)
{
    AUTO_FREE char *error = NULL;

    if (starts_with(method, "Network."))
        network_event(log, method + strlen("Network."), params);
    else if (!strcmp(method, "Runtime.exceptionThrown"))
        error = request_log_exception(json_get(params, "exceptionDetails"));
    else if (!strcmp(method, "Runtime.consoleAPICalled") &&
             (json_is(params, "type", "error") || json_is(params, "type", "assert")))
        error = console_line(json_get(params, "args"));
    if (error)
        add_bounded(log->errors, cJSON_CreateString(error));
}
