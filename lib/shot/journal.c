#include "shot/journal.h"

#include "base/text.h"

enum { OPEN_MAX = 5000, ID_MAX = 100, KEPT_BYTES_MAX = 32 * MIB };

void journal_begin(struct journal *journal, bool keep_exchanges)
{
    *journal = (struct journal){cJSON_CreateObject(), cJSON_CreateArray(), cJSON_CreateArray(),
                                keep_exchanges ? cJSON_CreateArray() : NULL};
}

void journal_free(struct journal *journal)
{
    cJSON_Delete(journal->open);
    cJSON_Delete(journal->failed);
    cJSON_Delete(journal->errors);
    cJSON_Delete(journal->exchanges);
}

static void add_bounded(cJSON *list, cJSON *item)
{
    if (cJSON_GetArraySize(list) < JOURNAL_LIST_MAX)
        cJSON_AddItemToArray(list, item);
    else
        cJSON_Delete(item);
}

static void keep(struct journal *journal, cJSON *exchange, const char *key, const cJSON *part)
{
    if (!journal->exchanges || journal->overflowed)
        return;
    AUTO_FREE char *text = json_print(part);
    journal->kept_bytes += strlen(text);
    journal->overflowed = journal->kept_bytes > KEPT_BYTES_MAX;
    json_set(exchange, key, json_copy(part));
}

static void end(struct journal *journal, cJSON *exchange, const cJSON *params)
{
    keep(journal, exchange, "ended", params);
    cJSON_DetachItemViaPointer(journal->open, exchange);
    if (json_get(exchange, "sent"))
        cJSON_AddItemToArray(journal->exchanges, exchange);
    else
        cJSON_Delete(exchange);
}

static void sent(struct journal *journal, cJSON *previous, const char *id, const cJSON *params)
{
    AUTO_FREE char *url = xstrndup(json_string(params, "request.url", ""), JOURNAL_TEXT_MAX);

    if (previous) {
        AUTO_JSON cJSON *ended =
            json_make("{'timestamp':%j,'redirect':%j}", json_get(params, "timestamp"),
                      json_get(params, "request.url"));
        keep(journal, previous, "response", json_get(params, "redirectResponse"));
        end(journal, previous, ended);
    }
    if (strlen(id) > ID_MAX || cJSON_GetArraySize(journal->open) >= OPEN_MAX) {
        journal->overflowed = true;
        return;
    }
    cJSON *exchange = json_make("{'id':%s,'url':%s}", id, url);
    if (!starts_with(url, "data:"))
        keep(journal, exchange, "sent", params);
    json_set(journal->open, id, exchange);
}

static void note_failure(struct journal *journal, cJSON *exchange, int status, const char *text)
{
    AUTO_FREE char *error = text ? xstrndup(text, ID_MAX) : NULL;
    cJSON *failure =
        json_make("{'url':%j,'status':null,'error':%s}", json_get(exchange, "url"), error);

    if (status)
        json_set_number(failure, "status", status);
    json_set(exchange, "failed", cJSON_CreateTrue());
    add_bounded(journal->failed, failure);
}

static void network_event(struct journal *journal, const char *method, const cJSON *params)
{
    const char *id = json_string(params, "requestId", "");
    cJSON *exchange = cJSON_GetObjectItemCaseSensitive(journal->open, id);

    if (!strcmp(method, "requestWillBeSent")) {
        sent(journal, exchange, id, params);
    } else if (exchange && !strcmp(method, "responseReceived")) {
        keep(journal, exchange, "response", json_get(params, "response"));
        if (json_int(params, "response.status", 0) >= 400)
            note_failure(journal, exchange, json_int(params, "response.status", 0), NULL);
    } else if (exchange && !strcmp(method, "loadingFailed")) {
        if (!json_true(params, "canceled") && !json_true(exchange, "failed"))
            note_failure(journal, exchange, 0, json_string(params, "errorText", ""));
        end(journal, exchange, params);
    } else if (exchange && !strcmp(method, "loadingFinished")) {
        end(journal, exchange, params);
    }
}

static int by_start(const void *left, const void *right)
{
    double gap = json_number(*(cJSON *const *)left, "sent.timestamp", 0) -
                 json_number(*(cJSON *const *)right, "sent.timestamp", 0);
    return (gap > 0) - (gap < 0);
}

cJSON *journal_exchanges(const struct journal *journal)
{
    size_t room = (size_t)cJSON_GetArraySize(journal->exchanges) + OPEN_MAX, count = 0;
    AUTO_FREE const cJSON **all = xalloc(room * sizeof(cJSON *));
    cJSON *list = cJSON_CreateArray();
    const cJSON *each;

    cJSON_ArrayForEach (each, journal->exchanges)
        all[count++] = each;
    cJSON_ArrayForEach (each, journal->open)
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

char *journal_exception(const cJSON *details)
{
    AUTO_BUF struct buf text = {0};

    if (json_get(details, "exception"))
        describe(json_get(details, "exception"), &text);
    else
        buf_add_text(&text, json_string(details, "text", "an exception"));
    return xstrndup(buf_text(&text), JOURNAL_TEXT_MAX);
}

static char *console_line(const cJSON *arguments)
{
    AUTO_BUF struct buf text = {0};
    const cJSON *argument;

    cJSON_ArrayForEach (argument, arguments) {
        buf_add_text(&text, text.length ? " " : "");
        describe(argument, &text);
    }
    return xstrndup(buf_text(&text), JOURNAL_TEXT_MAX);
}

void journal_event(struct journal *journal, const char *method, const cJSON *params)
{
    AUTO_FREE char *error = NULL;

    if (starts_with(method, "Network."))
        network_event(journal, method + strlen("Network."), params);
    else if (!strcmp(method, "Runtime.exceptionThrown"))
        error = journal_exception(json_get(params, "exceptionDetails"));
    else if (!strcmp(method, "Runtime.consoleAPICalled") &&
             (json_is(params, "type", "error") || json_is(params, "type", "assert")))
        error = console_line(json_get(params, "args"));
    if (error)
        add_bounded(journal->errors, cJSON_CreateString(error));
}
