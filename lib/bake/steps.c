#include "bake/steps.h"

#include "bake/browser.h"
#include "bake/warm.h"
#include "base/text.h"
#include "base/wait.h"
#include "golden/store.h"
#include "golden/verify.h"
#include "shot/make_standby_tab.h"

#include <sys/mman.h>

enum { CONSOLE_TAIL = 1500 };

struct trial {
    struct golden *draft;
    const struct warm_site *site;
    int number;
};

struct errand {
    step_work *work;
    void *context;
    struct standby_tab *shared;
};

static int run_errand(void *context)
{
    const struct errand *errand = context;
    return errand->work(errand->context, errand->shared);
}

int step_in_child(step_work *work, void *context, struct standby_tab *standby)
{
    struct standby_tab *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct child_plan plan = {.prepare = run_errand,
                              .context = &(struct errand){work, context, shared},
                              .deadline = deadline_in(STEP_SECONDS)};
    struct child child;

    if (shared == MAP_FAILED)
        return fail_errno("cannot map memory");
    int result = child_start(&child, &plan);
    if (result == 0 && child_wait(&child, plan.deadline) < 0)
        result = fail_context("the process that ran the guest");
    if (standby)
        *standby = *shared;
    munmap(shared, sizeof *shared);
    return result;
}

int step_freeze_browser(struct machine *machine, const struct manifest *manifest,
                        char *const *cached, struct standby_tab *standby)
{
    double deadline = deadline_in(STEP_SECONDS);
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    if (warm_close_tabs(&cdp, deadline) < 0 || (browser_can_stand_by(manifest->options.browser) &&
                                                shot_make_standby(&cdp, standby, deadline) < 0))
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

    manifest_set(&draft->manifest, NULL, "name", cJSON_CreateString(draft->name));
    manifest_set(&draft->manifest, NULL, "created", cJSON_CreateString(created));
    manifest_set(&draft->manifest, NULL, "fcvm", cJSON_CreateString(FCVM_VERSION));
}

static int run_trial(void *context, struct standby_tab *unused)
{
    const struct trial *trial = context;
    AUTO_MACHINE_ORDER struct machine_order order = {trial->draft,
                                                     .net = warm_site_network(trial->site)};
    bool has_browser = trial->draft->manifest.browser.argv.count;
    struct machine machine = {0};
    double since = now_ms();

    (void)unused;
    if (step_reopen(trial->draft) < 0 || mem_settings_read(&order.mem, NULL, trial->draft) < 0)
        return -1;
    /* Only faults served one by one show exactly which pages a clone needs. */
    if (trial->number == 0 && vmm_check_userfaultfd() == 0)
        order.mem.mode = MEMORY_COPY;
    bool failed = machine_restore(&machine, &order, &since) < 0 || machine_wake(&machine) < 0 ||
                  (has_browser && warm_trial(&machine.channel, machine.standby, trial->site,
                                             trial->number, deadline_in(STEP_SECONDS)) < 0);
    return step_conclude(&machine, failed ? fail_context("a trial clone failed") : 0, true);
}

int step_finish(struct golden *draft, const struct standby_tab *standby,
                const struct warm_site *site, void (*progress)(const char *))
{
    manifest_set(&draft->manifest, "browser", "standby",
                 standby_tab_or_null(standby) ? standby_tab_describe(standby) : NULL);
    progress("hashing");
    if (golden_finish(draft) < 0)
        return -1;
    for (int i = 0; i < WARM_TRIALS; i++) {
        AUTO_FREE char *text =
            xformat("recording the working set: trial clone %d of %d", i + 1, WARM_TRIALS);
        progress(text);
        if (step_in_child(run_trial, &(struct trial){draft, site, i}, NULL) < 0)
            return -1;
    }
    AUTO_FREE char *stamp = golden_stamp(draft);
    if (!stamp)
        return -1;
    golden_keep_verdict(draft, stamp, NULL);
    return golden_publish(draft);
}
