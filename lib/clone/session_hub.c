#include "clone/session_hub.h"

enum { OPENING_ID = ROOT_BARRIER_ID - 1 };

void session_hub_begin(struct session_hub *hub, struct root_session *root)
{
    AUTO_FREE char *command =
        xformat("{\"id\":%d,\"method\":\"Target.attachToBrowserTarget\"}", OPENING_ID);

    *hub = (struct session_hub){root->channel, .last_id = OPENING_ID};
    root_session_pass_over_standby(root);
    root_session_send(root, command);
}

int session_hub_ask(struct session_hub *hub, const char *method, cJSON *params)
{
    hub->last_id = (hub->last_id - 1 == KEEPER_COMMAND_ID ? OPENING_ID : hub->last_id) - 1;
    cJSON *command = json_make("{'id':%d,'method':%s}", hub->last_id, method);

    if (params)
        json_set(command, "params", params);
    if (*hub->id)
        json_set_string(command, "sessionId", hub->id);
    channel_post_cdp(hub->channel, command);
    return hub->last_id;
}

void session_hub_detach(struct session_hub *hub, const char *session)
{
    session_hub_ask(hub, "Target.detachFromTarget", json_make("{'sessionId':%s}", session));
    hub->has_lost_session = true;
}

void session_hub_read_id(const cJSON *reply, char id[CDP_ID_MAX + 1])
{
    const char *given = json_string(reply, "result.sessionId", "");

    if (strpbrk(given, "\"\\") || !memccpy(id, given, '\0', CDP_ID_MAX + 1))
        *id = '\0';
}

void session_hub_hear(struct session_hub *hub, const struct cdp_message *message)
{
    bool opens = !hub->is_open && message->id == OPENING_ID;
    char given[CDP_ID_MAX + 1];

    if (!message->is_reply || strcmp(message->session, hub->id) != 0 || !(opens || hub->abandoned))
        return;
    AUTO_JSON cJSON *reply = json_parse(message->text, message->length);
    session_hub_read_id(reply, opens ? hub->id : given);
    hub->is_open |= opens;
    if (opens || !*given)
        return;
    hub->abandoned--;
    session_hub_detach(hub, given);
}
