#include "shot/make_standby_tab.h"

#include "base/embed.h"
#include "cdp/rehearsal.h"
#include "shot/application.h"
#include "tab/open.h"
#include "tab/setup.h"

EMBED(idle_js, "lib/shot/js/idle.js");

static int kill_renderer(struct tab *tab)
{
    struct cdp_watch crashed = {"Inspector.targetCrashed"};

    cdp_watch(tab_cdp(tab), &crashed);
    tab_post(tab, "Page.crash", NULL);
    return cdp_await_event(tab_cdp(tab), &crashed, tab_deadline(tab));
}

static int prepare(struct tab *tab, const cJSON *commands, enum standby_kind kind)
{
    if (setup_run(tab, commands) < 0)
        return -1;
    if (kind == STANDBY_KILLED)
        return kill_renderer(tab);
    if (kind == STANDBY_TWINS)
        tab_post(tab, "Page.addScriptToEvaluateOnNewDocument", json_make("{'source':%s}", idle_js));
    return rehearse_application(tab) < 0
               ? -1
               : rehearse_in_place(tab_cdp(tab), tab_session(tab), tab_id(tab),
                                   kind == STANDBY_TWINS, tab_deadline(tab));
}

/* One tab, as a manifest describes it. For STANDBY_TWINS it is the one that is drawn on demand. */
static cJSON *make(struct cdp *cdp, enum standby_kind kind, double deadline)
{
    struct tab_settings settings = tab_settings_default();
    struct tab *tab = tab_new(cdp, &settings, "about:blank", deadline, 0);
    AUTO_FREE char *opened = NULL;
    AUTO_JSON cJSON *commands =
        tab_open(tab, &(struct tab_source){.on_demand = kind == STANDBY_TWINS}, NULL, &opened);
    AUTO_FREE char *name = commands ? setup_name(commands) : NULL;
    cJSON *made = !commands || prepare(tab, commands, kind) < 0
                      ? NULL
                      : json_make("{'target':%s,'session':%s,'setup':%s,'warm':%b}", opened,
                                  tab_session(tab), name, kind != STANDBY_KILLED);

    tab_free(tab);
    return made;
}

static int read_made(const cJSON *made, struct standby_tab *standby)
{
    *standby = standby_tab_read(made, NULL);
    return standby_tab_or_null(standby)
               ? 0
               : fail(ERROR_PROTOCOL, "the browser gave its tab an id that is too long");
}

int shot_make_standby(struct cdp *cdp, bool warm, struct standby_tab *standby, double deadline)
{
    AUTO_JSON cJSON *made = make(cdp, warm ? STANDBY_WARM : STANDBY_KILLED, deadline);
    return made ? read_made(made, standby) : -1;
}

int shot_make_twin(struct cdp *cdp, struct standby_tab *standby, double deadline)
{
    AUTO_JSON cJSON *both = standby_tab_describe(standby);
    cJSON *twin = make(cdp, STANDBY_TWINS, deadline);

    if (!twin)
        return -1;
    json_set(both, "on_demand", twin);
    return read_made(both, standby);
}
