#include "bake/steps.h"

#include "bake/browser.h"
#include "bake/warm.h"
#include "base/text.h"
#include "base/wait.h"
#include "golden/store.h"
#include "golden/verify.h"
#include "shot/shot.h"

/* How the process that ran the guest tells the one that writes the manifest. */
#define STANDBY_FILE "standby.json"

enum { CONSOLE_TAIL = 1500 };

struct trial {
    struct golden *draft;
    const cJSON *site;
    int number;
};

int step_in_child(int (*work)(void *), void *context)
{
    struct child child;
    struct child_plan plan = {
        .prepare = work, .context = context, .deadline = deadline_in(STEP_SECONDS)};

    if (child_start(&child, &plan) < 0)
        return -1;
    return child_wait(&child, plan.deadline) < 0 ? fail_context("the process that ran the guest")
                                                 : 0;
}

static int leave_standby(struct cdp *cdp, const struct golden *draft, double deadline)
{
    AUTO_JSON cJSON *standby = shot_make_standby(cdp, deadline);

    return standby ? json_save(draft->dir, STANDBY_FILE, standby) : -1;
}

int step_freeze_browser(struct machine *machine, const struct golden *draft, const char *package,
                        char *const *cached)
{
    double deadline = deadline_in(STEP_SECONDS);
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    if (warm_close_tabs(&cdp, deadline) < 0 ||
        (browser_can_stand_by(package) && leave_standby(&cdp, draft, deadline) < 0))
        return -1;
    return channel_call(&machine->channel, FRAME_QUIESCE, cached, deadline);
}

int step_reopen(struct golden *draft)
{
    draft->dir = open(draft->folder, O_DIRECTORY | O_CLOEXEC);
    return draft->dir < 0 ? fail_errno("cannot open %s", draft->folder) : 0;
}

int step_conclude(struct machine *machine, int result, bool teach)
{
    if (result < 0)
        machine_explain(machine);
    struct error cause = error_save();
    AUTO_FREE char *console =
        machine->vm.plan.vmm ? vm_console_tail(&machine->vm, CONSOLE_TAIL) : xstrdup("");

    machine_release(machine, teach && result == 0);
    return result < 0 ? fail(cause.code, "%s%s%s", cause.message,
                             *console ? "\nThe console ended with:\n" : "", console)
                      : 0;
}

void step_label(struct golden *draft)
{
    AUTO_FREE char *created = text_utc_now();

    json_set_string(draft->manifest, "name", draft->name);
    json_set_string(draft->manifest, "created", created);
    json_set_string(draft->manifest, "fcvm", FCVM_VERSION);
}

static int run_trial(void *context)
{
    const struct trial *trial = context;
    /* Only faults served one by one show exactly which pages a clone needs. */
    bool exact = trial->number == 0 && vmm_check_userfaultfd() == 0;
    AUTO_JSON cJSON *request = json_make(exact ? "{'net':%j,'mem':{'mode':'copy'}}" : "{'net':%j}",
                                         json_get(trial->site, "net"));
    bool has_browser = json_get(trial->draft->manifest, "browser.argv");
    struct machine machine = {0};
    double since = now_ms();

    bool failed =
        step_reopen(trial->draft) < 0 ||
        machine_restore(&machine, &(struct machine_order){trial->draft, request}, &since) < 0 ||
        machine_wake(&machine) < 0 ||
        (has_browser && warm_trial(&machine.channel, machine.standby, trial->site, trial->number,
                                   deadline_in(STEP_SECONDS)) < 0);
    return step_conclude(&machine, failed ? fail_context("a trial clone failed") : 0, true);
}

int step_finish(struct golden *draft, const cJSON *site, void (*progress)(const char *))
{
    cJSON *standby = json_load(draft->dir, STANDBY_FILE);

    if (standby)
        json_set(json_get(draft->manifest, "browser"), "standby", standby);
    unlinkat(draft->dir, STANDBY_FILE, 0);
    progress("hashing");
    if (golden_finish(draft) < 0)
        return -1;
    for (int i = 0; i < WARM_TRIALS; i++) {
        AUTO_FREE char *text =
            xformat("recording the working set: trial clone %d of %d", i + 1, WARM_TRIALS);
        progress(text);
        if (step_in_child(run_trial, &(struct trial){draft, site, i}) < 0)
            return -1;
    }
    AUTO_FREE char *stamp = golden_stamp(draft);
    if (!stamp)
        return -1;
    golden_keep_verdict(draft, stamp, NULL);
    return golden_publish(draft);
}
