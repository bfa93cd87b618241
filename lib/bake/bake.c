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

/* A KVM that cannot run Linux hangs without a word. A slow one that was asked for gets longer. */
enum { PROBE_SILENCE_SECONDS = 6, PATIENT_SILENCE_SECONDS = 60 };

struct boot_plan {
    struct golden *draft;
    const cJSON *site; /* the warm-up's servers */
    double silence;
};

static int boot(struct machine *machine, const struct boot_plan *plan)
{
    AUTO_JSON cJSON *request = json_make("{'net':%j}", json_get(plan->site, "net"));
    double since = now_ms();

    if (step_reopen(plan->draft) < 0)
        return -1;
    if (machine_boot(machine, &(struct machine_order){plan->draft, request}, plan->silence,
                     &since) == 0)
        return 0;
    return strcmp(machine->step, "clone") != 0 ? -1 : fail_as(ERROR_BOOT);
}

static int store(const struct golden *draft, const char *file, int from)
{
    unlinkat(draft->dir, file, 0);
    AUTO_CLOSE int to = openat(draft->dir, file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (to < 0)
        return fail_errno("cannot write %s/%s", draft->folder, file);
    return sparse_copy(from, to) < 0 ? fail_context("%s/%s", draft->folder, file) : 0;
}

static int warm(struct machine *machine, const struct boot_plan *plan, double deadline)
{
    const cJSON *browser = json_get(plan->draft->manifest, "browser");

    if (!json_get(browser, "argv"))
        return channel_call(&machine->channel, FRAME_QUIESCE, NULL, deadline);
    const char *package = json_string(browser, "package", "");
    AUTO_STRINGS struct strings cached = browser_files(package);
    if (machine_start_browser(machine, browser) < 0 ||
        warm_browser(&machine->channel, plan->site, deadline) < 0)
        return -1;
    return step_freeze_browser(machine, plan->draft, package, cached.item);
}

static int warm_and_freeze(struct machine *machine, const struct boot_plan *plan)
{
    double deadline = deadline_in(STEP_SECONDS);
    AUTO_BUF struct buf state = {0};

    if (machine_wake(machine) < 0 || warm(machine, plan, deadline) < 0 ||
        vm_snapshot(&machine->vm, &state, deadline) < 0 ||
        file_replace(plan->draft->dir, "state", state.data, state.length, 0600) < 0 ||
        store(plan->draft, "memory", machine->memory.fd) < 0)
        return -1;
    return machine->disk < 0 ? 0 : store(plan->draft, "disk", machine->disk);
}

static int take_snapshot(void *context)
{
    struct machine machine = {0};
    return step_conclude(
        &machine, boot(&machine, context) < 0 ? -1 : warm_and_freeze(&machine, context), false);
}

static int only_boot(void *context)
{
    struct machine machine = {0};
    return step_conclude(&machine, boot(&machine, context), false);
}

/* Puts the VMM in the manifest, if it is installed and may be used. */
static int choose(cJSON *manifest, const struct vmm *vmm, const char *accel)
{
    AUTO_FREE char *program = vmm_find(vmm);
    AUTO_FREE char *version = program ? vmm_version(vmm, program) : NULL;

    if (!version || (!strcmp(accel, "kvm") && vmm_check_kvm() < 0))
        return fail_as(ERROR_BOOT);
    json_set(manifest, "vmm",
             json_make("{'name':%s,'version':%s,'accel':%s}", vmm->name, version, accel));
    return 0;
}

static bool permits(const cJSON *settings, const char *key, const char *value)
{
    return json_is(settings, key, "auto") || json_is(settings, key, value);
}

/* Tries each way to run the guest, best first, until one boots. */
static int snapshot_on_best(struct boot_plan *plan, const cJSON *settings,
                            void (*progress)(const char *))
{
    static const char *const accels[] = {"kvm", "tcg"};
    bool may_emulate = permits(settings, "accel", "tcg") && permits(settings, "vmm", "qemu");
    AUTO_BUF struct buf passed = {0};

    for (size_t i = 0; i < COUNT(accels); i++) {
        for (const struct vmm *const *vmm = vmm_all; *vmm; vmm++) {
            if (!permits(settings, "accel", accels[i]) || !permits(settings, "vmm", (*vmm)->name) ||
                (i && !(*vmm)->emulates))
                continue;
            AUTO_FREE char *text =
                xformat("booting and warming the guest on %s with %s", (*vmm)->name, accels[i]);
            progress(text);
            plan->silence = !i && may_emulate ? PROBE_SILENCE_SECONDS : PATIENT_SILENCE_SECONDS;
            double start = now_ms();
            if (choose(plan->draft->manifest, *vmm, accels[i]) == 0 &&
                step_in_child(take_snapshot, plan) == 0) {
                bool forced =
                    !json_is(settings, "vmm", "auto") || !json_is(settings, "accel", "auto");
                json_set_number(json_get(plan->draft->manifest, "vmm"), "bake_s",
                                (double)(long)((now_ms() - start) / 1e3));
                json_set_string(json_get(plan->draft->manifest, "vmm"), "why",
                                passed.length ? passed.data
                                : forced      ? "it was asked for"
                                              : "it is the fastest");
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
static int check_forced_vmm(const cJSON *settings)
{
    if (json_is(settings, "vmm", "auto"))
        return 0;
    const struct vmm *vmm = vmm_named(json_string(settings, "vmm", ""));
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

int bake(struct golden *golden, const char *name, const cJSON *settings,
         void (*progress)(const char *))
{
    size_t huge =
        json_true(settings, "hugepages") ? (size_t)json_int(settings, "memory", 0) / 2 : 0;
    int disk = json_int(settings, "disk", 0);
    struct child servers = {0};
    AUTO_JSON cJSON *authorities = authorities_load(json_get(settings, "ca"));

    /* One guest's worth for the shared copy, and one for a trial clone. */
    if (!authorities || arch_check_page_size(sysconf(_SC_PAGESIZE)) < 0 ||
        check_forced_vmm(settings) < 0 || hugepages_check(2 * huge) < 0 ||
        golden_draft(golden, name) < 0)
        return -1;
    AUTO_JSON cJSON *host = golden_host();
    golden->manifest = json_make("{'v':%d,'agent':%d,'options':%j,'host':%j}", GOLDEN_VERSION,
                                 AGENT_PROTOCOL, settings, host);
    step_label(golden);
    if (image_provide(golden, settings, progress) < 0 || (disk && make_disk(golden, disk) < 0))
        return -1;
    browser_describe(json_object(golden->manifest, "browser"), settings);
    if (authorities->child)
        json_set(json_get(golden->manifest, "browser"), "authorities", TAKE(authorities));

    AUTO_JSON cJSON *site = warm_start_site(&servers);
    struct boot_plan plan = {golden, site, 0};
    int result = site ? snapshot_on_best(&plan, settings, progress) : -1;
    if (result == 0)
        result = step_finish(golden, site, progress);
    child_kill(&servers);
    return result;
}

int bake_probe(const struct golden *golden, const char *vmm, const char *accel)
{
    AUTO_JSON cJSON *manifest = json_copy(golden->manifest);
    struct golden copy = {golden->name, golden->folder, -1, manifest};

    json_remove(json_get(manifest, "options"), "hugepages");
    if (choose(manifest, vmm_named(vmm), accel) < 0)
        return -1;
    /* A KVM that has booted this golden is known to work, however slowly. */
    double silence = json_is(golden->manifest, "vmm.accel", "kvm") ? PATIENT_SILENCE_SECONDS
                                                                   : PROBE_SILENCE_SECONDS;
    return step_in_child(only_boot, &(struct boot_plan){&copy, NULL, silence});
}
