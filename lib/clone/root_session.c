#include "clone/root_session.h"

#include "base/text.h"
#include "clone/close_standby_tab.h"

/* Events about the tab come before the reply to this, and are dropped. */
static void set_barrier(struct root_session *root)
{
    root->awaits_barrier = true;
    channel_post_cdp(root->channel,
                     json_make("{'id':%d,'method':'Browser.getVersion'}", ROOT_BARRIER_ID));
}

void root_session_pass_over_standby(struct root_session *root)
{
    if (!root->standby)
        return;
    root->closing = standby_tab_has_twin(root->standby) ? root->standby : NULL;
    standby_make_blank(root->channel, TAKE(root->standby));
    if (!root->closing)
        set_barrier(root);
}

static void settle_standby(struct root_session *root, const char *first)
{
    AUTO_JSON cJSON *command = json_parse(first, strlen(first));
    bool takes_twin = standby_tab_has_twin(root->standby) &&
                      json_is(command, "sessionId", root->standby->on_demand.session);

    if (takes_twin)
        channel_allow_on_demand(root->channel, true);
    if (takes_twin || json_is(command, "sessionId", root->standby->session))
        root->standby = NULL;
    root_session_pass_over_standby(root);
}

void root_session_send(struct root_session *root, const char *text)
{
    if (root->standby)
        settle_standby(root, text);
    if (root->awaits_barrier || root->closing)
        buf_add(&root->held, text, strlen(text) + 1);
    else
        channel_send_cdp(root->channel, text);
}

/* Target.closeTarget is answered while the tab is still listed. */
static void hear_of_twin(struct root_session *root, const char *text, size_t length)
{
    AUTO_JSON cJSON *event = starts_with(text, "{\"method\":\"Target.detachedFromTarget\"")
                                 ? json_parse(text, length)
                                 : NULL;

    if (!json_is(event, "params.sessionId", root->closing->on_demand.session))
        return;
    root->closing = NULL;
    set_barrier(root);
}

static void hear_of_barrier(struct root_session *root, const char *text, size_t length)
{
    AUTO_JSON cJSON *reply = starts_with(text, "{\"id\":-") ? json_parse(text, length) : NULL;

    if (json_int(reply, "id", 0) != ROOT_BARRIER_ID || json_get(reply, "sessionId"))
        return;
    root->awaits_barrier = false;
    for (size_t at = 0; at < root->held.length; at += strlen(root->held.data + at) + 1)
        channel_send_cdp(root->channel, root->held.data + at);
    buf_free(&root->held);
}

bool root_session_hear(struct root_session *root, const char *text, size_t length)
{
    if (root->closing)
        hear_of_twin(root, text, length);
    else if (root->awaits_barrier)
        hear_of_barrier(root, text, length);
    else
        return !root->standby;
    return false;
}

void root_session_free(struct root_session *root)
{
    buf_free(&root->held);
}
