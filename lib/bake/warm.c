#include "bake/warm.h"

#include "base/text.h"
#include "base/wait.h"
#include "shot/shot.h"

/* Loads and captures `url` just as a default request does, into `picture` if that is not NULL. */
static int shoot(struct cdp *cdp, const char *target, const struct standby_tab *standby,
                 const char *url, bool insecure, struct buf *picture, double deadline)
{
    AUTO_JSON cJSON *descriptor = json_make("{'url':%s}", url);
    AUTO_SHOT_SETTINGS struct shot_settings settings = shot_settings_default();
    AUTO_SHOT struct shot shot = {cdp,     descriptor,           &settings,        target,
                                  standby, .deadline = deadline, .clock = now_ms()};

    settings.tab.insecure = insecure;
    if (shot_take(&shot) < 0)
        return -1;
    if (picture)
        buf_add(picture, shot.output[FORMAT_JPEG].data, shot.output[FORMAT_JPEG].length);
    return 0;
}

static char *url_for(const struct warm_site *site, const char *scheme, const char *host,
                     const char *page)
{
    return xformat("%s://%s.test:%d/%s", scheme, host,
                   strcmp(scheme, "https") ? site->ports.http : site->ports.https, page);
}

/* `context` is NULL for the default one. */
static int open_page(struct cdp *cdp, const char *context, const char *url, double deadline)
{
    cJSON *params = json_make("{'url':'about:blank'}");

    if (context)
        json_set_string(params, "browserContextId", context);
    AUTO_JSON cJSON *tab = cdp_call(cdp, NULL, "Target.createTarget", params, deadline);
    const char *target = json_string(tab, "targetId", "");
    if (!tab || shoot(cdp, target, NULL, url, context, NULL, deadline) < 0)
        return -1;
    return cdp_do(cdp, NULL, "Target.closeTarget", json_make("{'targetId':%s}", target), deadline);
}

/* Only this throwaway context accepts our certificate, and whatever it learns goes with it. */
static int open_privately(struct cdp *cdp, const char *url, double deadline)
{
    AUTO_JSON cJSON *made = cdp_call(cdp, NULL, "Target.createBrowserContext", NULL, deadline);
    const char *context = json_string(made, "browserContextId", "");

    if (!made || open_page(cdp, context, url, deadline) < 0)
        return -1;
    return cdp_do(cdp, NULL, "Target.disposeBrowserContext",
                  json_make("{'browserContextId':%s}", context), deadline);
}

int warm_close_tabs(struct cdp *cdp, double deadline)
{
    AUTO_JSON cJSON *open = cdp_call(cdp, NULL, "Target.getTargets", NULL, deadline);
    const cJSON *each;

    /* One that is already closing refuses; the agent checks that no renderer is left. */
    cJSON_ArrayForEach (each, json_get(open, "targetInfos"))
        cdp_do(cdp, NULL, "Target.closeTarget",
               json_make("{'targetId':%j}", json_get(each, "targetId")), deadline);
    return open ? 0 : -1;
}

int warm_browser(struct cdp_wire wire, const struct warm_site *site, double deadline)
{
    AUTO_FREE char *secure = url_for(site, "https", "secure", "rich.html");
    AUTO_FREE char *plain = url_for(site, "http", "plain", "light.html");
    AUTO_CDP struct cdp cdp;

    /* The default context must be warm too. It sees only a page that stores and caches nothing. */
    cdp_open(&cdp, wire);
    if (open_privately(&cdp, secure, deadline) < 0 || open_page(&cdp, NULL, plain, deadline) < 0)
        return fail_context("cannot warm Chromium");
    return 0;
}

/* `standby` may be NULL. If it has a twin, `in_twin` chooses that. */
static int shoot_in(struct channel *channel, struct cdp *cdp, const struct standby_tab *standby,
                    bool in_twin, const char *url, struct buf *picture, double deadline)
{
    struct standby_tab chosen = standby ? *standby : (struct standby_tab){0};

    if (standby_tab_has_twin(&chosen))
        channel_allow_on_demand(channel, in_twin);
    if (!in_twin)
        *chosen.on_demand.target = '\0';
    return shoot(cdp, standby ? standby->target : NULL, standby_tab_or_null(&chosen), url,
                 starts_with(url, "https:"), picture, deadline);
}

int warm_trial(struct channel *channel, const struct standby_tab *standby,
               const struct warm_site *site, bool rich, double deadline)
{
    AUTO_FREE char *url =
        url_for(site, rich ? "https" : "http", "trial", rich ? "rich.html" : "light.html");
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(channel));
    if (shoot_in(channel, &cdp, standby, true, url, NULL, deadline) < 0)
        return -1;
    return rich && standby && standby_tab_has_twin(standby)
               ? shoot_in(channel, &cdp, standby, false, url, NULL, deadline)
               : 0;
}

/* That a frame is refused at the end shows that the browser no longer sees its flag. */
bool warm_twins_draw_alike(struct channel *channel, const struct standby_tab *standby,
                           const struct warm_site *site, double deadline)
{
    AUTO_FREE char *url = url_for(site, "http", "trial", "light.html");
    AUTO_BUF struct buf on_demand = {0}, ordinary = {0};
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(channel));
    AUTO_FREE char *session =
        shoot_in(channel, &cdp, standby, true, url, &on_demand, deadline) < 0 ||
                shoot_in(channel, &cdp, standby, false, url, &ordinary, deadline) < 0
            ? NULL
            : cdp_attach(&cdp, standby->on_demand.target, deadline);
    return session && on_demand.length == ordinary.length &&
           !memcmp(on_demand.data, ordinary.data, ordinary.length) &&
           cdp_do(&cdp, session, "HeadlessExperimental.beginFrame", NULL, deadline) < 0 &&
           strstr(error_message(), ON_DEMAND_FLAG);
}
