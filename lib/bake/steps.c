#include "bake/steps.h"

#include "bake/browser.h"
#include "bake/warm.h"
#include "base/text.h"
#include "base/wait.h"
#include "golden/verify.h"
#include "shot/make_standby_tab.h"

#include <sys/mman.h>

enum { CONSOLE_TAIL = 1500 };

struct transfer {
    step_work *work;
    void *context;
    void *shared;
};

static int run_transfer(void *context)
{
    const struct transfer *transfer = context;
    return transfer->work(transfer->context, transfer->shared);
}

int step_in_child(step_work *work, void *context, void *answer, size_t size)
{
    void *shared = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct child_plan plan = {.prepare = run_transfer,
                              .context = &(struct transfer){work, context, shared},
                              .deadline = deadline_in(STEP_SECONDS)};
    struct child child;

    if (shared == MAP_FAILED)
        return fail_errno("cannot map memory");
    int result = child_start(&child, &plan);
    if (result == 0 && child_wait(&child, plan.deadline) < 0)
        result = fail_context("the process that ran the guest");
    if (answer)
        memcpy(answer, shared, size);
    munmap(shared, size + 1);
    return result;
}

static int make_tabs(struct machine *machine, struct cdp *cdp, enum standby_kind kind,
                     struct standby_tab *standby)
{
    if (shot_make_standby(cdp, kind != STANDBY_KILLED, standby,
                          deadline_in(machine->answer_seconds)) < 0)
        return -1;
    if (kind != STANDBY_TWINS)
        return 0;
    channel_allow_on_demand(&machine->channel, true);
    int result = shot_make_twin(cdp, standby, deadline_in(machine->answer_seconds));
    channel_allow_on_demand(&machine->channel, false);
    return result;
}

static int leave_standby(struct machine *machine, const struct manifest *manifest,
                         enum standby_kind kind, char *const *cached, struct standby_tab *standby)
{
    static const enum frame_type quiesce[] = {[STANDBY_KILLED] = FRAME_QUIESCE,
                                              [STANDBY_WARM] = FRAME_QUIESCE_WARM,
                                              [STANDBY_TWINS] = FRAME_QUIESCE_TWINS};
    double deadline = deadline_in(STEP_SECONDS);
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    if (manifest->browser.on_demand)
        channel_allow_on_demand(&machine->channel, false);
    if (warm_close_tabs(&cdp, deadline) < 0 ||
        (kind != STANDBY_KILLED &&
         channel_call(&machine->channel, FRAME_AWAIT_RENDERERS, NULL, deadline) < 0) ||
        (browser_can_stand_by(manifest->options.browser) &&
         make_tabs(machine, &cdp, kind, standby) < 0))
        return -1;
    return channel_call(&machine->channel, quiesce[kind], cached, deadline);
}

static enum standby_kind best_standby(const struct manifest_browser *browser,
                                      const struct channel *agent)
{
    return !browser->warm_renderer || !agent->reseeds ? STANDBY_KILLED
           : agent->twins && browser->on_demand       ? STANDBY_TWINS
                                                      : STANDBY_WARM;
}

int step_freeze_browser(struct machine *machine, const struct manifest *manifest,
                        char *const *cached, struct standby_tab *standby)
{
    for (enum standby_kind kind = best_standby(&manifest->browser, &machine->channel);; kind--) {
        *standby = (struct standby_tab){0};
        if (leave_standby(machine, manifest, kind, cached, standby) == 0)
            return 0;
        /* If a warm tab was made, either the agent refused it and we retry with less, or the guest
         * crashed and waking it fails. */
        if (kind == STANDBY_KILLED || (kind == STANDBY_WARM && !standby->warm) ||
            machine_wake(machine) < 0)
            return -1;
    }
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

int step_create_files(const struct golden *draft, struct fds *files)
{
    static const char *const names[SAVED_FILES] = {"state", "memory", "disk"};

    for (; files->count < SAVED_FILES; files->count++) {
        files->fd[files->count] =
            openat(draft->dir, names[files->count], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (files->fd[files->count] < 0)
            return fail_errno("cannot write in %s", draft->folder);
    }
    return 0;
}

int step_inherit(struct golden *draft, const struct golden *parent)
{
    static const char *const shared[] = {"kernel", "initrd", "root"};

    for (size_t i = 0; i < COUNT(shared); i++)
        if (linkat(parent->dir, shared[i], draft->dir, shared[i], 0) < 0)
            return fail_errno("cannot link %s/%s", parent->folder, shared[i]);
    if (!*parent->manifest.sha256[GOLDEN_DISK])
        unlinkat(draft->dir, "disk", 0);
    manifest_take(&draft->manifest, json_copy(parent->manifest.document));
    manifest_set(&draft->manifest, "browser", "standby", NULL);
    for (int file = GOLDEN_STATE; file < GOLDEN_FILES; file++)
        manifest_set(&draft->manifest, "files", golden_file_names[file], NULL);
    step_label(draft);
    return 0;
}

int step_seal(struct golden *draft, const struct standby_tab *standby,
              void (*progress)(const char *))
{
    manifest_set(&draft->manifest, "browser", "standby",
                 standby_tab_or_null(standby) ? standby_tab_describe(standby) : NULL);
    progress("hashing");
    return golden_finish(draft);
}
