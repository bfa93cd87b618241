#include "shot/make_standby_tab.h"

#include "cdp/rehearsal.h"
#include "shot/page.h"

static int kill_renderer(struct page *page)
{
    struct cdp_watch crashed = {"Inspector.targetCrashed"};

    cdp_watch(page->shot->cdp, &crashed);
    page_post(page, "Page.crash", NULL);
    return cdp_await_event(page->shot->cdp, &crashed, page->deadline);
}

int shot_make_standby(struct cdp *cdp, bool warm, struct standby_tab *standby, double deadline)
{
    AUTO_SHOT struct shot shot = {cdp};
    AUTO_JSON cJSON *commands = setup_default_commands();
    AUTO_FREE char *name = setup_name(commands);
    struct page page = {.shot = &shot, .deadline = deadline};

    if (tab_find(&page) < 0)
        return -1;
    AUTO_FREE char *session = page.session;
    tab_set_up_renderer(&page, commands);
    if (page_check_setup(&page) < 0 ||
        (warm ? rehearse_in_place(cdp, session, page.tab, deadline) : kill_renderer(&page)) < 0)
        return -1;
    AUTO_JSON cJSON *ids = json_make("{'session':%s,'setup':%s,'warm':%b}", session, name, warm);
    *standby = standby_tab_read(ids, page.tab);
    return standby_tab_or_null(standby)
               ? 0
               : fail(ERROR_PROTOCOL, "the browser gave its tab an id that is too long");
}
