#include "clone/close_standby_tab.h"

static void close_tab(struct channel *channel, const char *target)
{
    if (*target)
        channel_post_cdp(
            channel,
            json_make("{'id':-1,'method':'Target.closeTarget','params':{'targetId':%s}}", target));
}

void standby_make_blank(struct channel *channel, const struct standby_tab *standby)
{
    const char *session = standby->session;

    close_tab(channel, standby->on_demand.target);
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
    close_tab(channel, standby->on_demand.target);
    close_tab(channel, standby->target);
}
