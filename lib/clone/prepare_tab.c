/*
 * What a prepared clone has the time to get done beforehand. The first use of each page of a guest
 * costs a fault in the host, and under emulation each piece of code must also be translated.
 */
#include "base/wait.h"
#include "cdp/rehearsal.h"
#include "clone/machine.h"
#include "tab/setup.h"

static int draw(struct cdp *cdp, const char *session, double deadline)
{
    AUTO_JSON cJSON *commands = setup_default();
    const cJSON *each;

    cJSON_ArrayForEach (each, commands)
        if (cdp_do(cdp, session, json_string(each, "method", ""),
                   json_copy(json_get(each, "params")), deadline) < 0)
            return -1;
    return rehearse_navigation(cdp, session, deadline);
}

/* Returns when a new tab's renderer has started. */
static int settle(struct machine *machine, const char *target)
{
    double deadline = deadline_in(machine->answer_seconds);
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    AUTO_FREE char *session = cdp_attach(&cdp, target, deadline);
    if (!session || cdp_do(&cdp, session, "Page.enable", NULL, deadline) < 0)
        return -1;
    return cdp_do(&cdp, NULL, "Target.detachFromTarget", json_make("{'sessionId':%s}", session),
                  deadline);
}

/* Loads and draws a page of our own, in a tab that it then closes. */
static int rehearse(struct machine *machine)
{
    double deadline = deadline_in(machine->answer_seconds);
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    AUTO_JSON cJSON *tab =
        cdp_call(&cdp, NULL, "Target.createTarget", json_make("{'url':'about:blank'}"), deadline);
    const char *target = json_string(tab, "targetId", "");
    AUTO_FREE char *session = tab ? cdp_attach(&cdp, target, deadline) : NULL;
    if (!session || draw(&cdp, session, deadline) < 0 ||
        cdp_do(&cdp, NULL, "Target.closeTarget", json_make("{'targetId':%s}", target), deadline) <
            0)
        return fail_context("cannot rehearse a page");
    return 0;
}

static int rehearse_in_twin(struct machine *machine, struct cdp *cdp, double deadline)
{
    const struct standby_tab *standby = machine->standby;

    channel_allow_on_demand(&machine->channel, true);
    int result = rehearse_in_place(cdp, standby->on_demand.session, standby->on_demand.target, true,
                                   deadline);
    channel_allow_on_demand(&machine->channel, false);
    return result;
}

static int rehearse_in_standby(struct machine *machine)
{
    const struct standby_tab *standby = machine->standby;
    double deadline = deadline_in(machine->answer_seconds);
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    if (cdp_do(&cdp, standby->session, "Page.bringToFront", NULL, deadline) < 0 ||
        rehearse_in_place(&cdp, standby->session, standby->target, false, deadline) < 0 ||
        (standby_tab_has_twin(standby) && rehearse_in_twin(machine, &cdp, deadline) < 0))
        return fail_context("cannot rehearse a page");
    return 0;
}

int machine_prepare_tab(struct machine *machine, char **target)
{
    if (rehearse(machine) < 0)
        return -1;
    if (machine->standby && machine->standby->warm)
        return rehearse_in_standby(machine);
    *target = machine_open_tab(machine);
    return *target ? settle(machine, *target) : -1;
}
