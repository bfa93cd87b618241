#include "lease/http_log.h"

#include "base/text.h"
#include "base/wait.h"

#include <ctype.h>

enum { VALUE_MAX = 300 };

struct http_record http_record_begin(enum route route)
{
    bool is_logged = route_is_capture(route) || route == ROUTE_FORK || route == ROUTE_DELETE_FORK;
    return (struct http_record){route, now_ms(), is_logged ? random_hex(8) : NULL,
                                cJSON_CreateObject()};
}

/* A client chose the origin, and must not be able to add a field or a line. */
static void add_field(struct buf *line, const char *key, const char *value)
{
    if (value)
        buf_printf(line, " %s=", key);
    for (size_t i = 0; value && value[i] && i < VALUE_MAX; i++) {
        unsigned char byte = (unsigned char)value[i];
        buf_printf(line, isgraph(byte) && !strchr("\"'=\\", byte) ? "%c" : "%%%02X", byte);
    }
}

static char *print(const struct http_record *record, const struct waiter *client,
                   enum outcome outcome)
{
    static const char *const keys[] = {"status",     "error", "stage", "page_status",
                                       "incomplete", "clone", "fork"};
    struct buf line = {0};
    const cJSON *each;

    buf_printf(&line, "request id=%s", record->id);
    add_field(&line, "owner", client->account->grant.name);
    add_field(&line, "client", client->peer);
    add_field(&line, "route", route_name(record->route));
    add_field(&line, "origin", json_string(record->facts, "origin", NULL));
    add_field(&line, "outcome", outcome_name(outcome));
    for (size_t i = 0; i < COUNT(keys); i++) {
        const cJSON *fact = json_get(record->facts, keys[i]);
        if (cJSON_IsNumber(fact))
            buf_printf(&line, " %s=%d", keys[i], fact->valueint);
        else
            add_field(&line, keys[i], cJSON_GetStringValue(fact));
    }
    cJSON_ArrayForEach (each, json_get(record->facts, "timing"))
        buf_printf(&line, " %s=%.1f", each->string, each->valuedouble);
    return buf_take(&line);
}

void http_record_end(struct http_record *record, const struct waiter *client, enum outcome outcome,
                     void (*log)(const char *line))
{
    struct figures *figures = &client->account->figures;
    cJSON *timing = json_object(record->facts, "timing");

    if (!json_get(record->facts, "status") || !json_get(timing, "total_ms")) {
        json_remove(timing, "total_ms"); /* it was never answered, so its time runs until now */
        json_set_number(timing, "total_ms", now_ms() - record->since);
    }
    figures->answered[record->route][outcome]++;
    if (route_is_capture(record->route))
        histogram_add(&figures->captures[record->route][outcome], capture_bounds,
                      json_number(timing, "total_ms", 0));
    AUTO_FREE char *line = record->id ? print(record, client, outcome) : NULL;
    if (line)
        log(line);
    free(TAKE(record->id));
    cJSON_Delete(TAKE(record->facts));
}
