#include "clone/close_standby_tab.h"

void standby_make_blank(struct channel *channel, const struct standby_tab *standby)
{
    const char *session = standby->session;

    if (!standby->warm)
        channel_post_cdp(channel,
                         json_make("{'id':-1,'method':'Page.reload','sessionId':%s}", session));
    channel_post_cdp(channel,
                     json_make("{'id':-1,'method':'Page.bringToFront','sessionId':%s}", session));
    channel_post_cdp(
        channel, json_make("{'id':-1,'method':'Target.detachFromTarget','params':{'sessionId':%s}}",
                           session));
}

void standby_close(struct channel *channel, const struct standby_tab *standby)
{
    channel_post_cdp(channel,
                     json_make("{'id':-1,'method':'Target.closeTarget','params':{'targetId':%s}}",
                               standby->target));
}
