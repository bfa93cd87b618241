/*
 * A golden from a live clone, in two steps, so that the clone itself loses nothing. It is saved as
 * it is. Then a clone of that is tidied, with no network, and saved as the golden.
 */
#include "bake/steps.h"

#include "bake/warm.h"
#include "base/sparse.h"
#include "base/wait.h"
#include "clone/close_standby_tab.h"
#include "clone/control_client.h"
#include "golden/store.h"
#include "golden/verify.h"

struct fork {
    struct golden raw, *golden;
    const char *session;        /* of the client that the clone had, or NULL */
    struct standby_tab standby; /* its standby tab, if that was yet to be used */
    bool keep_tabs;
};

static cJSON *save_live(const char *id, struct golden *raw)
{
    AUTO_FDS struct fds files = {0};
    AUTO_GOLDEN struct golden parent = {0};
    AUTO_CLOSE int keeper = step_create_files(raw, &files) < 0
                                ? -1
                                : control_ask(id, json_make("{'ask':'save'}"), &files);

    if (keeper < 0)
        return NULL;
    AUTO_JSON cJSON *saved = message_receive(keeper, NULL, deadline_in(STEP_SECONDS));
    if (!saved)
        error_prefix("cannot fork clone %s", id);
    if (!saved || golden_open_folder(&parent, json_string(saved, "folder", "")) < 0 ||
        step_inherit(raw, &parent) < 0)
        return NULL;
    manifest_set(&raw->manifest, NULL, "fork",
                 json_make("{'clone':%s,'golden':%s}", id, parent.manifest.name));
    return golden_finish(raw) < 0 ? NULL : TAKE(saved);
}

static int tidy_browser(struct machine *machine, const struct fork *fork,
                        struct standby_tab *standby, double deadline)
{
    AUTO_CDP struct cdp cdp;

    /* The original clone's client is not connected here, so new tabs must not wait for it. */
    cdp_open(&cdp, channel_wire(&machine->channel));
    if (fork->raw.manifest.browser.on_demand) /* the clone may have been using its twin */
        channel_allow_on_demand(&machine->channel, false);
    if (standby_tab_or_null(&fork->standby))
        standby_close(&machine->channel, &fork->standby);
    if (fork->session)
        cdp_post(&cdp, NULL, "Target.detachFromTarget",
                 json_make("{'sessionId':%s}", fork->session));
    int id =
        cdp_send(&cdp, NULL, "Target.setAutoAttach",
                 json_make("{'autoAttach':false,'waitForDebuggerOnStart':false,'flatten':true}"));
    /* The first thing that the browser says may be the end of a message. */
    cdp_step(&cdp, deadline);
    AUTO_JSON cJSON *done = cdp_await(&cdp, id, deadline);
    if (!done || fork->keep_tabs)
        return done ? 0 : -1;
    return step_freeze_browser(machine, &fork->raw.manifest, NULL, standby);
}

static int tidy_and_save(void *context, void *standby)
{
    struct fork *fork = context;
    AUTO_MACHINE_ORDER struct machine_order order = {&fork->raw, .net = warm_site_network(NULL),
                                                     .closed = true};
    AUTO_FDS struct fds files = {0};
    struct machine machine = {0};
    double since = now_ms();

    if (step_reopen(&fork->raw) < 0 || step_reopen(fork->golden) < 0 ||
        step_create_files(fork->golden, &files) < 0 ||
        mem_settings_read(&order.mem, NULL, &fork->raw) < 0)
        return fail_context("cannot tidy the fork");
    order.mem.no_prefault = true;
    order.mem.linger = 0;
    bool failed = machine_restore(&machine, &order, &since) < 0 || machine_wake(&machine) < 0 ||
                  (fork->raw.manifest.browser.argv.count &&
                   tidy_browser(&machine, fork, standby, deadline_in(STEP_SECONDS)) < 0) ||
                  machine_save(&machine, &fork->raw, &files) < 0;
    return step_conclude(&machine, failed ? fail_context("cannot tidy the fork") : 0, false);
}

static int make(struct fork *fork, const char *id, const char *name, struct standby_tab *standby,
                void (*progress)(const char *))
{
    progress("saving the clone");
    AUTO_JSON cJSON *saved = golden_draft(&fork->raw, name) < 0 ? NULL : save_live(id, &fork->raw);

    if (!saved || golden_draft(fork->golden, name) < 0)
        return -1;
    progress("tidying a copy of it");
    fork->session = json_string(saved, "session", NULL);
    fork->standby = standby_tab_read(json_get(saved, "standby"), NULL);
    if (step_in_child(tidy_and_save, fork, standby, sizeof *standby) < 0 ||
        step_inherit(fork->golden, &fork->raw) < 0)
        return -1;
    manifest_set(&fork->golden->manifest, "fork", "tabs", cJSON_CreateBool(fork->keep_tabs));
    return 0;
}

int bake_fork(struct golden *golden, const char *id, const char *name, bool keep_tabs,
              void (*progress)(const char *))
{
    struct fork fork = {.golden = golden, .keep_tabs = keep_tabs};
    AUTO_WARM_SITE struct warm_site site = {0};
    struct standby_tab standby;

    own_cgroup_divide(); /* unlike a build's, these guests have run a stranger's pages */
    int result = make(&fork, id, name, &standby, progress);
    golden_close(&fork.raw);
    if (result < 0 || warm_site_start(&site) < 0)
        return -1;
    result = step_finish(golden, &standby, &site, progress);
    return result == STEP_REPEATS
               ? fail(ERROR_GOLDEN, "clones of this fork would repeat each other's random numbers")
               : result;
}
