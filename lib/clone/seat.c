#include "clone/seat.h"

#include "base/text.h"
#include "clone/standby.h"

#define SESSION_KEY ",\"sessionId\":\""

static void pass(struct seat *seat, const char *text)
{
    frame_add(&seat->channel->out, FRAME_CDP, 0, text, strlen(text) + 1);
}

static void ask(struct seat *seat, const char *method, cJSON *params)
{
    seat->last_id = MIN(seat->last_id, -1) - 1;
    AUTO_JSON cJSON *command = json_make("{'id':%d,'method':%s}", seat->last_id, method);

    json_set(command, "params", params ? params : cJSON_CreateObject());
    AUTO_FREE char *text = json_print(command);
    seat->awaited = seat->last_id;
    pass(seat, text);
}

void seat_take(struct seat *seat, struct channel *channel, enum seat_kind kind)
{
    seat->channel = channel;
    if (kind != SEAT_ONLY)
        ask(seat, kind == SEAT_PAGE ? "Target.getTargets" : "Target.attachToBrowserTarget", NULL);
}

void seat_leave(struct seat *seat)
{
    if (seat->session)
        ask(seat, "Target.detachFromTarget", json_make("{'sessionId':%s}", seat->session));
    free(TAKE(seat->session));
    buf_free(&seat->held);
    seat->awaited = 0;
}

/* A client that does not begin with the standby tab's session must hear nothing of it. */
static void settle_standby(struct seat *seat, const char *first)
{
    AUTO_JSON cJSON *command = json_parse(first, strlen(first));
    const cJSON *standby = TAKE(seat->standby);

    if (json_is(command, "sessionId", json_string(standby, "session", "")))
        return;
    standby_make_blank(seat->channel, standby);
    ask(seat, "Browser.getVersion", NULL);
}

void seat_say(struct seat *seat, const char *text)
{
    if (seat->standby)
        settle_standby(seat, text);
    if (seat->awaited) {
        buf_add(&seat->held, text, strlen(text) + 1);
        return;
    }
    AUTO_JSON cJSON *command = seat->session ? json_parse(text, strlen(text)) : NULL;
    if (!cJSON_IsObject(command) || *json_string(command, "sessionId", "")) {
        pass(seat, text);
        return;
    }
    json_set_string(command, "sessionId", seat->session);
    AUTO_FREE char *wrapped = json_print(command);
    pass(seat, wrapped);
}

/* A page that shows something, if there is one. */
static const char *best_page(const cJSON *targets)
{
    const char *chosen = NULL;
    const cJSON *each;

    cJSON_ArrayForEach (each, targets)
        if (json_is(each, "type", "page") && (!chosen || !json_is(each, "url", "about:blank")))
            chosen = json_string(each, "targetId", NULL);
    return chosen;
}

static void hear_reply(struct seat *seat, const cJSON *result)
{
    const cJSON *targets = json_get(result, "targetInfos");
    const char *page = targets ? best_page(targets) : json_string(result, "targetId", NULL);
    const char *session = json_string(result, "sessionId", NULL);

    if (page) {
        ask(seat, "Target.attachToTarget", json_make("{'targetId':%s,'flatten':true}", page));
    } else if (targets) {
        ask(seat, "Target.createTarget", json_make("{'url':'about:blank'}"));
    } else {
        seat->awaited = 0;
        seat->session = session ? xstrndup(session, CDP_ID_MAX) : NULL;
        for (size_t at = 0; at < seat->held.length; at += strlen(seat->held.data + at) + 1)
            seat_say(seat, seat->held.data + at);
        buf_free(&seat->held);
    }
}

size_t seat_hear(struct seat *seat, char *text, size_t length)
{
    if (seat->standby)
        return 0;
    if (seat->awaited) {
        AUTO_JSON cJSON *reply = starts_with(text, "{\"id\":-") ? json_parse(text, length) : NULL;
        if (json_int(reply, "id", 0) == seat->awaited && !json_get(reply, "sessionId"))
            hear_reply(seat, json_get(reply, "result"));
        return 0;
    }
    if (!seat->session)
        return length;

    /* Chromium names the session last, so a large message need not be parsed. */
    size_t tail = strlen(SESSION_KEY) + strlen(seat->session) + strlen("\"}");
    char *key = length > tail ? text + length - tail : NULL;
    /* The refusal of a command to a session that has ended names none. */
    if (!key || !starts_with(key, SESSION_KEY) || !ends_with(key, "\"}"))
        return starts_with(text, "{\"id\":") && !starts_with(text, "{\"id\":-") ? length : 0;
    if (!starts_with(key + strlen(SESSION_KEY), seat->session))
        return length;
    *key = '}';
    return length - tail + 1;
}
