#include "clone/cdp_session.h"

#include "base/text.h"

#define ATTACHED "{\"method\":\"Target.attachedToTarget\""
#define DETACHED "{\"method\":\"Target.detachedFromTarget\""

struct cdp_unanswered {
    int id;
    size_t bytes;
    char session[CDP_ID_MAX + 1];
};

static void ask(struct cdp_session *session, enum cdp_session_step step, const char *method,
                cJSON *params)
{
    session->step = step;
    session->awaited = session_hub_ask(session->hub, method, params);
}

static void attach(struct cdp_session *session, const char *page)
{
    ask(session, CDP_SESSION_ATTACHING, "Target.attachToTarget",
        json_make("{'targetId':%s,'flatten':true}", page));
}

void cdp_session_begin(struct cdp_session *session)
{
    if (session->step != CDP_SESSION_WAITING || !session->hub->is_open)
        return;
    if (!session->page)
        ask(session, CDP_SESSION_ATTACHING, "Target.attachToBrowserTarget", NULL);
    else if (*session->page)
        attach(session, session->page);
    else
        ask(session, CDP_SESSION_LISTING, "Target.getTargets", NULL);
}

void cdp_session_end(struct cdp_session *session)
{
    session->hub->abandoned += session->step == CDP_SESSION_ATTACHING && session->awaited;
    if (*session->id)
        session_hub_detach(session->hub, session->id);
    session_tree_remove(&session->tree, session->id);
    buf_free(&session->held);
    free(TAKE(session->page));
    free(TAKE(session->unanswered));
}

void cdp_session_refuse(struct cdp_session *session, const struct cdp_command *command, int code,
                        const char *reason)
{
    AUTO_JSON cJSON *reply =
        json_make("{'id':%d,'error':{'code':%d,'message':%s}}", command->id, code, reason);

    if (!command->has_id)
        json_remove(reply, "id");
    if (code == CDP_FAILED && *command->session)
        json_set_string(reply, "sessionId", command->session);
    AUTO_FREE char *text = json_print(reply);
    session->tell(session->context, text, strlen(text));
}

/* The browser reads its pipe in order, so the reply to the hub comes once it has read the rest. */
static void note_unanswered(struct cdp_session *session, const struct cdp_command *command)
{
    if (!session->unanswered)
        session->unanswered = xalloc(CDP_UNANSWERED_MAX * sizeof *session->unanswered);
    struct cdp_unanswered *entry = &session->unanswered[session->unanswered_count++];

    *entry = (struct cdp_unanswered){command->id, command->params_length};
    memcpy(entry->session, command->session, sizeof entry->session);
    session->unanswered_bytes += entry->bytes;
    if (session->unanswered_count == CDP_UNANSWERED_MAX ||
        session->unanswered_bytes >= CDP_UNANSWERED_BYTES)
        ask(session, CDP_SESSION_OPEN, "Browser.getVersion", NULL);
}

/* A reply that names no session is for a command whose session has ended. */
static bool note_answered(struct cdp_session *session, const struct cdp_message *reply)
{
    for (size_t i = 0; i < session->unanswered_count; i++) {
        struct cdp_unanswered *entry = &session->unanswered[i];
        if (entry->id != reply->id ||
            (*reply->session ? strcmp(entry->session, reply->session) != 0
                             : session_tree_has(&session->tree, entry->session)))
            continue;
        session->unanswered_bytes -= entry->bytes;
        *entry = session->unanswered[--session->unanswered_count];
        return true;
    }
    return false;
}

static void pass_on(struct cdp_session *session, const char *text)
{
    struct cdp_command command;

    if (cdp_command_read(text, &command) < 0) {
        cdp_session_refuse(session, &command, CDP_MALFORMED, error_message());
        return;
    }
    if (*command.session && !session_tree_has(&session->tree, command.session)) {
        cdp_session_refuse(session, &command, CDP_NO_SESSION, "Session with given id not found.");
        return;
    }
    if (!*command.session)
        memcpy(command.session, session->id, sizeof command.session);
    AUTO_FREE char *addressed = cdp_command_print(&command);
    channel_send_cdp(session->hub->channel, addressed);
    session->hub->has_lost_session |= !strcmp(command.method, "Target.detachFromTarget");
    session_tree_note(&session->tree, &command);
    note_unanswered(session, &command);
}

static bool is_held(const struct cdp_session *session)
{
    return session->step != CDP_SESSION_OPEN || session->awaited;
}

void cdp_session_from_client(struct cdp_session *session, const char *text)
{
    if (is_held(session))
        buf_add(&session->held, text, strlen(text) + 1);
    else
        pass_on(session, text);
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

static void take_step(struct cdp_session *session, const cJSON *reply)
{
    enum cdp_session_step step = session->step;
    const char *page = step == CDP_SESSION_LISTING
                           ? best_page(json_get(reply, "result.targetInfos"))
                       : step == CDP_SESSION_CREATING ? json_string(reply, "result.targetId", NULL)
                                                      : NULL;

    if (page && strlen(page) <= CDP_ID_MAX) {
        attach(session, page);
    } else if (step == CDP_SESSION_LISTING) {
        ask(session, CDP_SESSION_CREATING, "Target.createTarget",
            json_make("{'url':'about:blank'}"));
    } else if (json_get(reply, "error")) {
        session->fault = session->page ? "there is no such tab" : "the browser gave no session";
    } else {
        session->step = CDP_SESSION_OPEN;
        session_hub_read_id(reply, session->id);
        session_tree_add(&session->tree, session->id, NULL);
    }
}

static void hear_awaited(struct cdp_session *session, const struct cdp_message *message)
{
    AUTO_JSON cJSON *reply = json_parse(message->text, message->length);
    struct buf *held = &session->held;

    session->awaited = 0;
    session->unanswered_count = session->unanswered_bytes = 0;
    if (session->step != CDP_SESSION_OPEN)
        take_step(session, reply);
    for (; held->length && !is_held(session); buf_drop(held, strlen(held->data) + 1))
        pass_on(session, held->data);
    if (!held->length)
        buf_free(held);
}

/* The event, which the caller owns, if it is that one. */
static cJSON *parse_if(const struct cdp_message *message, const char *start)
{
    return starts_with(message->text, start) ? json_parse(message->text, message->length) : NULL;
}

static bool hear_hub(struct cdp_session *session, const struct cdp_message *message)
{
    AUTO_JSON cJSON *detached = *session->id ? parse_if(message, DETACHED) : NULL;

    if (json_is(detached, "params.sessionId", session->id))
        session->fault = "its tab has closed";
    if (!session->awaited || !message->is_reply || message->id != session->awaited)
        return false;
    hear_awaited(session, message);
    return true;
}

static void follow_tree(struct cdp_session *session, const struct cdp_message *message)
{
    AUTO_JSON cJSON *attached = parse_if(message, ATTACHED);
    AUTO_JSON cJSON *detached = parse_if(message, DETACHED);

    if (!session_tree_add(&session->tree, json_string(attached, "params.sessionId", ""),
                          message->session))
        session->fault = "it has too many sessions";
    if (detached)
        session_tree_remove(&session->tree, json_string(detached, "params.sessionId", ""));
}

bool cdp_session_from_browser(struct cdp_session *session, struct cdp_message *message)
{
    if (!strcmp(message->session, session->hub->id) && hear_hub(session, message))
        return true;
    bool is_ours = session_tree_has(&session->tree, message->session);
    bool answers =
        message->is_reply && (is_ours || !*message->session) && note_answered(session, message);

    if (is_ours)
        follow_tree(session, message);
    if (is_ours && !strcmp(message->session, session->id))
        cdp_message_strip(message);
    if (is_ours || answers)
        session->tell(session->context, message->text, message->length);
    return is_ours;
}
