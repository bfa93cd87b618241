#include "shot/make_standby_tab.h"

#include "cdp/rehearsal.h"
#include "shot/application.h"
#include "tab/open.h"
#include "tab/setup.h"

static int kill_renderer(struct tab *tab)
{
    struct cdp_watch crashed = {"Inspector.targetCrashed"};

    cdp_watch(tab_cdp(tab), &crashed);
    tab_post(tab, "Page.crash", NULL);
    return cdp_await_event(tab_cdp(tab), &crashed, tab_deadline(tab));
}

static int make(struct tab *tab, bool warm, struct standby_tab *standby)
{
    AUTO_FREE char *opened = NULL;
    AUTO_JSON cJSON *commands = tab_open(tab, &(struct tab_source){0}, NULL, &opened);

    if (!commands || setup_run(tab, commands) < 0 || (warm && rehearse_application(tab) < 0) ||
        (warm ? rehearse_in_place(tab_cdp(tab), tab_session(tab), opened, tab_deadline(tab))
              : kill_renderer(tab)) < 0)
        return -1;
    AUTO_FREE char *name = setup_name(commands);
    AUTO_JSON cJSON *ids =
        json_make("{'session':%s,'setup':%s,'warm':%b}", tab_session(tab), name, warm);
    *standby = standby_tab_read(ids, opened);
    return standby_tab_or_null(standby)
               ? 0
               : fail(ERROR_PROTOCOL, "the browser gave its tab an id that is too long");
}

int shot_make_standby(struct cdp *cdp, bool warm, struct standby_tab *standby, double deadline)
{
    struct tab_settings settings = tab_settings_default();
    struct tab *tab = tab_new(cdp, &settings, "about:blank", deadline, 0);
    int result = make(tab, warm, standby);

    tab_free(tab);
    return result;
}
