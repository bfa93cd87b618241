#include "clone/cdp_session.h"

#include "base/text.h"
#include "clone/close_standby_tab.h"

#define SESSION_KEY ",\"sessionId\":\""

static void ask(struct cdp_session *session, const char *method, cJSON *params)
{
    session->last_id = MIN(session->last_id, -1) - 1;
    cJSON *command = json_make("{'id':%d,'method':%s}", session->last_id, method);

    json_set(command, "params", params ? params : cJSON_CreateObject());
    session->awaited = session->last_id;
    channel_post_cdp(session->channel, command);
}

void cdp_session_begin(struct cdp_session *session, struct channel *channel,
                       enum cdp_session_kind kind)
{
    session->channel = channel;
    session->step = kind == CDP_SESSION_PAGE ? CDP_SESSION_LISTING : CDP_SESSION_LAST;
    if (kind != CDP_SESSION_ONLY)
        ask(session,
            kind == CDP_SESSION_PAGE ? "Target.getTargets" : "Target.attachToBrowserTarget", NULL);
}

void cdp_session_begin_at(struct cdp_session *session, struct channel *channel, const char *page)
{
    cdp_session_begin(session, channel, CDP_SESSION_ONLY);
    ask(session, "Target.attachToTarget", json_make("{'targetId':%s,'flatten':true}", page));
}

void cdp_session_end(struct cdp_session *session)
{
    if (session->id)
        ask(session, "Target.detachFromTarget", json_make("{'sessionId':%s}", session->id));
    free(TAKE(session->id));
    buf_free(&session->held);
    session->awaited = 0;
}

/* Browser.getVersion is a barrier: events about the tab come before its reply, and are dropped. */
void cdp_session_pass_over_standby(struct cdp_session *session)
{
    if (!session->standby)
        return;
    session->closing = standby_tab_has_twin(session->standby) ? session->standby : NULL;
    standby_make_blank(session->channel, TAKE(session->standby));
    if (!session->closing)
        ask(session, "Browser.getVersion", NULL);
}

/* Target.closeTarget is answered while the tab is still listed. */
static void hear_of_twin(struct cdp_session *session, const char *text, size_t length)
{
    AUTO_JSON cJSON *event = starts_with(text, "{\"method\":\"Target.detachedFromTarget\"")
                                 ? json_parse(text, length)
                                 : NULL;

    if (!json_is(event, "params.sessionId", session->closing->on_demand.session))
        return;
    session->closing = NULL;
    ask(session, "Browser.getVersion", NULL);
}

/* A client that does not begin with the standby tab's session must hear nothing of it. */
static void settle_standby(struct cdp_session *session, const char *first)
{
    AUTO_JSON cJSON *command = json_parse(first, strlen(first));

    if (json_is(command, "sessionId", session->standby->session) ||
        (standby_tab_has_twin(session->standby) &&
         json_is(command, "sessionId", session->standby->on_demand.session)))
        session->standby = NULL;
    cdp_session_pass_over_standby(session);
}

void cdp_session_from_client(struct cdp_session *session, const char *text)
{
    if (session->standby)
        settle_standby(session, text);
    if (session->awaited || session->closing) {
        buf_add(&session->held, text, strlen(text) + 1);
        return;
    }
    AUTO_JSON cJSON *command = session->id ? json_parse(text, strlen(text)) : NULL;
    if (!cJSON_IsObject(command) || *json_string(command, "sessionId", "")) {
        channel_send_cdp(session->channel, text);
        return;
    }
    json_set_string(command, "sessionId", session->id);
    channel_post_cdp(session->channel, TAKE(command));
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

static void hear_reply(struct cdp_session *session, const cJSON *result)
{
    enum cdp_session_step step = session->step;
    const char *page = step == CDP_SESSION_LISTING    ? best_page(json_get(result, "targetInfos"))
                       : step == CDP_SESSION_CREATING ? json_string(result, "targetId", NULL)
                                                      : NULL;
    const char *given = json_string(result, "sessionId", NULL);

    session->step = CDP_SESSION_LAST;
    if (page && strlen(page) <= CDP_ID_MAX) {
        ask(session, "Target.attachToTarget", json_make("{'targetId':%s,'flatten':true}", page));
    } else if (step == CDP_SESSION_LISTING) {
        session->step = CDP_SESSION_CREATING;
        ask(session, "Target.createTarget", json_make("{'url':'about:blank'}"));
    } else {
        session->awaited = 0;
        session->id = given ? xstrndup(given, CDP_ID_MAX) : NULL;
        for (size_t at = 0; at < session->held.length; at += strlen(session->held.data + at) + 1)
            cdp_session_from_client(session, session->held.data + at);
        buf_free(&session->held);
    }
}

size_t cdp_session_from_browser(struct cdp_session *session, char *text, size_t length)
{
    if (session->standby)
        return 0;
    if (session->closing) {
        hear_of_twin(session, text, length);
        return 0;
    }
    if (session->awaited) {
        AUTO_JSON cJSON *reply = starts_with(text, "{\"id\":-") ? json_parse(text, length) : NULL;
        if (json_int(reply, "id", 0) == session->awaited && !json_get(reply, "sessionId"))
            hear_reply(session, json_get(reply, "result"));
        return 0;
    }
    if (!session->id)
        return length;

    /* Chromium names the session last, so a large message need not be parsed. */
    size_t tail = strlen(SESSION_KEY) + strlen(session->id) + strlen("\"}");
    char *key = length > tail ? text + length - tail : NULL;
    /* The error reply to a command for an ended session has no session id, but must get through. */
    if (!key || !starts_with(key, SESSION_KEY) || !ends_with(key, "\"}"))
        return starts_with(text, "{\"id\":") && !starts_with(text, "{\"id\":-") ? length : 0;
    if (!starts_with(key + strlen(SESSION_KEY), session->id))
        return length;
    *key = '}';
    return length - tail + 1;
}
