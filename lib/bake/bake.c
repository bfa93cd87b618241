#include "bake/steps.h"

#include "bake/authorities.h"
#include "bake/browser.h"
#include "bake/image.h"
#include "bake/warm.h"
#include "base/arch.h"
#include "base/sparse.h"
#include "base/wait.h"
#include "golden/store.h"
#include "mem/hugepages.h"

/* A KVM that cannot run Linux hangs silently. We wait longer when there is no fallback. */
enum { PROBE_SILENCE_SECONDS = 6, PATIENT_SILENCE_SECONDS = 60 };

struct boot_plan {
    struct golden *draft;
    const struct warm_site *site; /* the warm-up's servers */
    double silence;
    enum standby_kind most; /* less than was wanted, once that has failed */
};

/* What comes back from the process that took the snapshot. */
struct snapshot {
    struct standby_tab standby;
    bool can_be_packed;
};

static int boot(struct machine *machine, const struct boot_plan *plan)
{
    AUTO_MACHINE_ORDER struct machine_order order = {plan->draft,
                                                     .net = warm_site_network(plan->site)};
    double since = now_ms();

    if (step_reopen(plan->draft) < 0)
        return -1;
    if (machine_boot(machine, &order, plan->silence, &since) == 0)
        return 0;
    return strcmp(machine->phase, "clone") != 0 ? -1 : fail_as(ERROR_BOOT);
}

static int store(const struct golden *draft, const char *file, int from)
{
    unlinkat(draft->dir, file, 0);
    AUTO_CLOSE int to = openat(draft->dir, file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (to < 0)
        return fail_errno("cannot write %s/%s", draft->folder, file);
    return sparse_copy(from, to) < 0 ? fail_context("%s/%s", draft->folder, file) : 0;
}

/*
 * Read while the guest's memory is still empty, Chromium and its libraries fill 2 MiB blocks in
 * which no clone writes, and which the host can therefore map whole.
 */
static int gather_browser(struct machine *machine, char *program, double deadline)
{
    static char script[] =
        "cat \"$0\" $(LD_TRACE_LOADED_OBJECTS=1 \"$0\" | grep -o '/[^ ]*') >/dev/null || :";

    return channel_run(&machine->channel, (char *[]){"sh", "-c", script, program, NULL}, deadline);
}

/*
 * The flags for frames on demand are not in the manifest, since a cold boot has no use for them.
 * The agent finds them once the browser has answered. They stay in sight for now, because its
 * compositor reads them as it starts.
 */
static int start_browser(struct machine *machine, struct manifest_browser browser, double deadline)
{
    AUTO_STRINGS struct strings argv = strings_copy(&browser.argv);
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    if (!browser.on_demand)
        return machine_start_browser(machine, &browser);
    browser_allow_on_demand(&argv);
    browser.argv = argv;
    if (machine_start_browser(machine, &browser) < 0 ||
        cdp_do(&cdp, NULL, "Browser.getVersion", NULL, deadline) < 0)
        return fail_context("cannot start Chromium");
    channel_allow_on_demand(&machine->channel, true);
    return 0;
}

static int warm(struct machine *machine, const struct boot_plan *plan, struct standby_tab *standby,
                double deadline)
{
    const struct manifest *manifest = &plan->draft->manifest;

    if (!manifest->options.has_browser)
        return channel_call(&machine->channel, FRAME_QUIESCE, NULL, deadline);
    AUTO_STRINGS struct strings cached = browser_files(manifest->options.browser);
    if (gather_browser(machine, *manifest->browser.argv.item, deadline) < 0 ||
        start_browser(machine, manifest->browser, deadline) < 0 ||
        warm_browser(channel_wire(&machine->channel), plan->site, deadline) < 0)
        return -1;
    return step_freeze_browser(machine, manifest, cached.item, standby);
}

static int warm_and_freeze(struct machine *machine, const struct boot_plan *plan,
                           struct standby_tab *standby)
{
    double deadline = deadline_in(STEP_SECONDS);
    AUTO_BUF struct buf state = {0};

    if (machine_wake(machine) < 0 || warm(machine, plan, standby, deadline) < 0 ||
        vm_snapshot(&machine->vm, &state, deadline) < 0 ||
        file_replace(plan->draft->dir, "state", state.data, state.length, 0600) < 0 ||
        store(plan->draft, "memory", machine->memory.fd) < 0)
        return -1;
    return machine->disk < 0 ? 0 : store(plan->draft, "disk", machine->disk);
}

static int take_snapshot(void *context, void *answer)
{
    struct snapshot *snapshot = answer;
    struct machine machine = {0};
    bool failed =
        boot(&machine, context) < 0 || warm_and_freeze(&machine, context, &snapshot->standby) < 0;

    snapshot->can_be_packed = machine.channel.packs;
    return step_conclude(&machine, failed ? -1 : 0, false);
}

static int only_boot(void *context, void *unused)
{
    struct machine machine = {0};

    (void)unused;
    return step_conclude(&machine, boot(&machine, context), false);
}

/* Puts the VMM in the manifest, if it is installed and may be used. */
static int choose(struct manifest *manifest, const struct vmm *vmm, const char *accel)
{
    AUTO_FREE char *program = vmm_find(vmm);
    AUTO_FREE char *version = program ? vmm_version(vmm, program) : NULL;

    if (!version || (!strcmp(accel, "kvm") && vmm_check_kvm() < 0))
        return fail_as(ERROR_BOOT);
    manifest_set(
        manifest, NULL, "vmm",
        json_make("{'name':%s,'version':%s,'build':%s,'accel':%s,'irqchip':%s,'nesting':false}",
                  vmm->name, version, vmm_build(program), accel,
                  strcmp(accel, "kvm") ? NULL : "kernel"));
    return 0;
}

static bool permits(const char *option, const char *value)
{
    return !strcmp(option, "auto") || !strcmp(option, value);
}

static enum standby_kind wanted_standby(const struct build_options *options)
{
    if (!browser_can_stand_by(options->browser))
        return STANDBY_KILLED;
    return strcmp(options->draw ?: "", "always") != 0 &&
                   browser_can_draw_on_demand(&options->chromium_flags)
               ? STANDBY_TWINS
               : STANDBY_WARM;
}

static void choose_browser_flags(struct manifest *manifest, enum standby_kind most)
{
    const struct build_options *options = &manifest->options;
    enum standby_kind kind = MIN(most, wanted_standby(options));

    if (!options->has_browser)
        return;
    AUTO_STRINGS struct strings argv = browser_argv(options->browser, &options->chromium_flags);
    manifest_set(manifest, "browser", "argv", json_of_strings(&argv));
    manifest_set(manifest, "browser", "warm_renderer", cJSON_CreateBool(kind != STANDBY_KILLED));
    manifest_set(manifest, "browser", "on_demand", cJSON_CreateBool(kind == STANDBY_TWINS));
}

static int snapshot_on(struct boot_plan *plan, const struct vmm *vmm, const char *accel,
                       struct snapshot *snapshot)
{
    struct manifest *manifest = &plan->draft->manifest;
    double start = now_ms();

    if (choose(manifest, vmm, accel) < 0)
        return -1;
    choose_browser_flags(manifest, plan->most);
    if (step_in_child(take_snapshot, plan, snapshot, sizeof *snapshot) < 0)
        return -1;
    manifest_set(manifest, "vmm", "bake_s",
                 cJSON_CreateNumber((double)(long)((now_ms() - start) / 1e3)));
    return 0;
}

/* Tries each way to run the guest, best first, until one boots. */
static int snapshot_on_best(struct boot_plan *plan, const struct build_options *options,
                            struct snapshot *snapshot, void (*progress)(const char *))
{
    static const char *const accels[] = {"kvm", "tcg"};
    bool may_emulate = permits(options->accel, "tcg") && permits(options->vmm, "qemu");
    bool forced = strcmp(options->vmm, "auto") != 0 || strcmp(options->accel, "auto") != 0;
    AUTO_BUF struct buf passed = {0};

    for (size_t i = 0; i < COUNT(accels); i++) {
        for (const struct vmm *const *vmm = vmm_all; *vmm; vmm++) {
            if (!permits(options->accel, accels[i]) || !permits(options->vmm, (*vmm)->name) ||
                (i && !(*vmm)->emulates))
                continue;
            AUTO_FREE char *text =
                xformat("booting and warming the guest on %s with %s", (*vmm)->name, accels[i]);
            progress(text);
            plan->silence = !i && may_emulate ? PROBE_SILENCE_SECONDS : PATIENT_SILENCE_SECONDS;
            if (snapshot_on(plan, *vmm, accels[i], snapshot) == 0) {
                const char *why = passed.length ? passed.data
                                  : forced      ? "it was asked for"
                                                : "it is the fastest";
                manifest_set(&plan->draft->manifest, "vmm", "why", cJSON_CreateString(why));
                if (i && permits(options->accel, "kvm") && vmm_check_kvm() < 0)
                    manifest_set(&plan->draft->manifest, "vmm", "lacked_kvm", cJSON_CreateTrue());
                return 0;
            }
            if (error_code() != ERROR_BOOT)
                return -1;
            int shown =
                (int)(!i && may_emulate ? strcspn(error_message(), "\n") : strlen(error_message()));
            buf_printf(&passed, "%s%s with %s: %.*s", passed.length ? "\n" : "", (*vmm)->name,
                       accels[i], shown, error_message());
        }
    }
    return fail(ERROR_UNSUPPORTED, "nothing could boot the guest; see: fc-golden doctor\n%s",
                buf_text(&passed));
}

/* So that nobody waits for an image only to hear that it cannot be booted. */
static int check_forced_vmm(const struct build_options *options)
{
    if (!strcmp(options->vmm, "auto"))
        return 0;
    const struct vmm *vmm = vmm_named(options->vmm);
    AUTO_FREE char *program = vmm_find(vmm);
    AUTO_FREE char *version = program ? vmm_version(vmm, program) : NULL;

    return version ? 0 : -1;
}

static int make_disk(const struct golden *draft, int mib)
{
    AUTO_FREE char *program = find_program("mke2fs");
    AUTO_FREE char *path = xformat("%s/disk", draft->folder);
    AUTO_FREE char *size = xformat("%dm", mib);
    AUTO_BUF struct buf said = {0};

    if (!program)
        return fail(ERROR_UNSUPPORTED,
                    "--disk needs mke2fs; as root, run: apt-get install e2fsprogs");
    /* The disk never outlives its clone, so a journal would protect nothing. */
    return child_run((char *[]){program, "-q", "-t", "ext4", "-O", "^has_journal,^resize_inode",
                                "-m", "0", path, size, NULL},
                     &said, deadline_in(STEP_SECONDS));
}

static void describe_browser(struct manifest *manifest, const struct build_options *options,
                             const struct strings *authorities)
{
    manifest_set(manifest, "browser", "package", cJSON_CreateString(options->browser));
    if (options->has_browser)
        manifest_set(manifest, "browser", "authorities", json_of_strings(authorities));
}

/* Packing only saves memory, so a guest that cannot do it, as with another kernel, goes without. */
static int pack(struct golden *draft, const struct snapshot *snapshot, const struct warm_site *site,
                void (*progress)(const char *))
{
    const struct build_options *options = &draft->manifest.options;

    if (!snapshot->can_be_packed || !options->has_browser)
        return 0;
    if (step_seal(draft, &snapshot->standby, progress) < 0)
        return -1;
    if (step_pack(draft, site, progress) < 0) {
        AUTO_FREE char *why = xstrndup(error_message(), strcspn(error_message(), "\n"));
        manifest_set(&draft->manifest, NULL, "not_packed", cJSON_CreateString(why));
    }
    return 0;
}

static int bake_once(struct golden *golden, const char *name, const struct build_options *options,
                     enum standby_kind most, void (*progress)(const char *))
{
    size_t huge = options->hugepages ? (size_t)options->memory_mib / 2 : 0;
    AUTO_STRINGS struct strings authorities = {0};
    AUTO_WARM_SITE struct warm_site site = {0};
    struct boot_plan plan = {golden, &site, 0, most};
    struct snapshot snapshot;

    /* One guest's worth for the shared copy, and one for a trial clone. */
    if (authorities_load(&options->ca_files, &authorities) < 0 ||
        arch_check_page_size(sysconf(_SC_PAGESIZE)) < 0 || check_forced_vmm(options) < 0 ||
        hugepages_check(2 * huge) < 0 || golden_draft(golden, name) < 0)
        return -1;
    AUTO_JSON cJSON *host = golden_host();
    manifest_take(&golden->manifest,
                  json_make("{'v':%d,'agent':%d,'recipe':%s,'options':%j,'host':%j}",
                            GOLDEN_VERSION, AGENT_PROTOCOL, FCVM_RECIPE, options->recorded, host));
    step_label(golden);
    if (image_provide(golden, options, progress) < 0 ||
        (options->disk_mib && make_disk(golden, options->disk_mib) < 0))
        return -1;
    describe_browser(&golden->manifest, options, &authorities);
    if (warm_site_start(&site) < 0 || snapshot_on_best(&plan, options, &snapshot, progress) < 0)
        return -1;
    /* Its browser would pay for frames on demand, and have none. */
    if (golden->manifest.browser.on_demand && !standby_tab_has_twin(&snapshot.standby))
        return STEP_MISDRAWS;
    return pack(golden, &snapshot, &site, progress) < 0
               ? -1
               : step_finish(golden, &snapshot.standby, &site, progress);
}

int bake(struct golden *golden, const char *name, const struct build_options *options,
         void (*progress)(const char *))
{
    int result = bake_once(golden, name, options, STANDBY_TWINS, progress);

    while (result > 0) {
        golden_close(golden);
        result = bake_once(golden, name, options,
                           result == STEP_REPEATS ? STANDBY_KILLED : STANDBY_WARM, progress);
    }
    return result;
}

const char *bake_shortfall(const struct manifest *manifest)
{
    enum standby_kind wanted = wanted_standby(&manifest->options);

    if (wanted != STANDBY_KILLED && !manifest->browser.standby.warm)
        return "clones of a warm renderer could not be given random numbers of their own, so each "
               "will start a new one";
    if (wanted == STANDBY_TWINS && !standby_tab_has_twin(&manifest->browser.standby))
        return "its browser could not be shown to draw on demand, so it will draw all the time";
    return NULL;
}

int bake_probe(const struct golden *golden, const char *vmm, const char *accel)
{
    AUTO_GOLDEN struct golden copy = {xstrdup(golden->name), xstrdup(golden->folder), -1};
    /* A KVM that has booted this golden is known to work, however slowly. */
    double silence =
        golden->manifest.vmm.emulated ? PROBE_SILENCE_SECONDS : PATIENT_SILENCE_SECONDS;

    manifest_take(&copy.manifest, json_copy(golden->manifest.document));
    manifest_set(&copy.manifest, "options", "hugepages", NULL);
    if (choose(&copy.manifest, vmm_named(vmm), accel) < 0)
        return -1;
    return step_in_child(only_boot, &(struct boot_plan){&copy, NULL, silence}, NULL, 0);
}
