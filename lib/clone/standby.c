#include "clone/standby.h"

const cJSON *standby_of(const cJSON *manifest)
{
    static const char *const keys[] = {"target", "session", "setup"};
    const cJSON *standby = json_get(manifest, "browser.standby");

    for (size_t i = 0; i < COUNT(keys); i++) {
        size_t length = strlen(json_string(standby, keys[i], ""));
        if (!length || length > CDP_ID_MAX)
            return NULL;
    }
    return standby;
}

static void post(struct channel *channel, cJSON *command)
{
    AUTO_FREE char *text = json_print(command);

    frame_add(&channel->out, FRAME_CDP, 0, text, strlen(text) + 1);
    cJSON_Delete(command);
}

void standby_make_blank(struct channel *channel, const cJSON *standby)
{
    const cJSON *session = json_get(standby, "session");

    post(channel, json_make("{'id':-1,'method':'Page.reload','sessionId':%j}", session));
    post(channel, json_make("{'id':-1,'method':'Page.bringToFront','sessionId':%j}", session));
    post(channel,
         json_make("{'id':-1,'method':'Target.detachFromTarget','params':{'sessionId':%j}}",
                   session));
}

void standby_close(struct channel *channel, const cJSON *standby)
{
    post(channel, json_make("{'id':-1,'method':'Target.closeTarget','params':{'targetId':%j}}",
                            json_get(standby, "target")));
}
