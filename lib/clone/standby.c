#include "clone/standby.h"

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
