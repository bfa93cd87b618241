/* Each check tries the thing itself, and its failure's message is the remedy. */
#include "commands.h"

#include "bake/apt.h"
#include "bake/bake.h"
#include "base/arch.h"
#include "base/container.h"
#include "base/home.h"
#include "base/text.h"
#include "base/wait.h"
#include "golden/store.h"
#include "mem/hugepages.h"
#include "net/firewall.h"
#include "net/link.h"
#include "net/slot.h"
#include "net/veth.h"
#include "vmm/host_tuning.h"
#include "vmm/tracee.h"
#include "vmm/vm.h"

#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>

static const struct option_spec options[] = {
    {"json", 0, OPTION_FLAG, NULL, "a JSON line for each finding"}, {0}};

static cJSON *findings;

/* `good` says what it gives; a failure has the last error say what is wrong and what to do. */
static bool note(const char *check, int result, const char *good)
{
    AUTO_FREE char *detail = xstrndup(error_message(), strcspn(error_message(), "\n"));

    cJSON_AddItemToArray(findings, json_make("{'check':%s,'ok':%b,'detail':%s,'gives':%s}", check,
                                             result == 0, result == 0 ? NULL : detail, good));
    return result == 0;
}

static int check_slot(void)
{
    AUTO_NET_SETTINGS struct net_settings settings = net_settings_default();
    struct slot slot;

    settings.pool = 0;
    settings.linger = 0;
    int result =
        slot_request(&slot, &settings, false, NULL) < 0 ? -1 : slot_await(&slot, deadline_in(60));
    slot_release(&slot);
    return result;
}

static int check_ipv6(void)
{
    return net_sysctls_are_read_only()
               ? container_fail("/proc/sys is read-only", "--security-opt unmask=/proc/sys",
                                "hostUsers: false, and securityContext.procMount: Unmasked")
               : 0;
}

/* That /dev/kvm opens proves nothing, so a real kernel is booted if there is one to hand. */
static int check_kvm(const struct vmm *vmm, const struct golden *golden)
{
    AUTO_FREE char *program = vmm_find(vmm);
    AUTO_FREE char *version = program ? vmm_version(vmm, program) : NULL;

    if (!version || vmm_check_kvm() < 0)
        return -1;
    if (!golden->manifest.document)
        return fail(ERROR_UNSUPPORTED,
                    "installed, but untried until there is a guest; run: fc-golden build");
    if (bake_probe(golden, vmm->name, "kvm") == 0)
        return 0;
    return fail(ERROR_UNSUPPORTED, "%.*s; use a host with hardware or nested virtualization",
                (int)strcspn(error_message(), "\n"), error_message());
}

static bool check_vmms(const struct golden *golden)
{
    bool any = false;

    for (const struct vmm *const *vmm = vmm_all; *vmm; vmm++) {
        AUTO_FREE char *name = xformat("%s with kvm", (*vmm)->name);
        AUTO_FREE char *program = vmm_find(*vmm);
        any |= note(name, check_kvm(*vmm, golden), "guests at native speed") ||
               (program && !golden->manifest.document);
        if (!(*vmm)->emulates)
            continue;
        AUTO_FREE char *emulated = xformat("%s with tcg", (*vmm)->name);
        AUTO_FREE char *again = vmm_find(*vmm);
        any |= note(emulated, again ? 0 : -1, "guests without KVM, tens of times slower");
    }
    return any;
}

/* That a group can be made does not show that a process may be started in it. */
static int check_cgroups(void)
{
    own_cgroup_divide();
    AUTO_FREE char *missing = cgroup_missing();
    AUTO_FREE char *id = random_hex(6);
    struct cgroup group = {0};
    struct child child;

    if (*missing && in_container())
        return fail(ERROR_UNSUPPORTED,
                    "a container's clones share its limits; set those with its runtime");
    if (*missing)
        return fail(ERROR_UNSUPPORTED,
                    "no cgroup is delegated for %s; give the service Delegate=yes, or put this "
                    "before the command: systemd-run %s--scope -p Delegate=yes",
                    missing, geteuid() ? "--user " : "");
    bool failed =
        cgroup_make(&group, id, &(struct cgroup_limits){64 * MIB, 1, 8}) < 0 ||
        child_start(&child, &(struct child_plan){.cgroup = cgroup_descriptor(&group)}) < 0 ||
        child_wait(&child, deadline_in(60)) < 0;
    cgroup_remove(&group);
    return failed ? -1 : 0;
}

static int check_reflinks(void)
{
    AUTO_CLOSE int store = home_open("store");
    AUTO_CLOSE int from = openat(store, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    AUTO_CLOSE int to = openat(store, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    return ioctl(to, FICLONE, from) == 0
               ? 0
               : fail(ERROR_UNSUPPORTED, "put $FCVM_HOME on XFS or btrfs");
}

static int check_mappings(struct golden *golden)
{
    if (tuning_check_transparent_huge_pages() < 0)
        return fail(ERROR_UNSUPPORTED, "they need transparent huge pages, as above");
    if (tracing_check() < 0)
        return -1;
    if (!golden->manifest.document)
        return fail(ERROR_UNSUPPORTED, "untried until there is a guest; run: fc-golden build");
    return bake_probe_mappings(golden);
}

static void check_tuning(struct golden *golden)
{
    note("transparent huge pages", tuning_check_transparent_huge_pages(),
         "memory in blocks of 2 MiB");
    note("2 MiB mappings", check_mappings(golden), "clones that take far fewer page faults");
    note("nx_huge_pages", tuning_check_nx_huge_pages(), "2 MiB mappings for the guest's code too");
    note("favordynmods", tuning_check_cgroup_lock(), "VMs that do not wait for the cgroups' lock");
}

/* Leaves open the first that can be cloned, and the first of those that runs Linux. */
static void check_goldens(struct golden *usable, struct golden *bootable)
{
    AUTO_STRINGS struct strings names = {0};

    if (golden_list(&names) < 0)
        note("golden", -1, "something to clone");
    else if (!names.count)
        note("golden", fail(ERROR_GOLDEN, "there is none; run: fc-golden build"),
             "something to clone");
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *check = xformat("golden %s", names.item[i]);
        AUTO_GOLDEN struct golden golden = {0};
        int result = golden_open(&golden, names.item[i]) < 0 ? -1 : golden_check(&golden);
        if (!note(check, result, "ready to be cloned"))
            continue;
        if (!usable->manifest.document && !golden_is_lazy(&golden))
            golden_open(usable, names.item[i]);
        if (!bootable->manifest.document && golden.manifest.runs_linux)
            golden_open(bootable, names.item[i]);
    }
}

static int print(bool json)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, findings) {
        const char *detail = json_string(each, "detail", "");
        AUTO_FREE char *line =
            xformat("%-4s%-24s%s%s%s", *detail ? "no" : "yes", json_string(each, "check", ""),
                    json_string(each, "gives", ""), *detail ? "\n        " : "", detail);
        AUTO_FREE char *safe = text_printable(line, strlen(line));
        if (json ? cli_print(each) < 0 : puts(safe) < 0)
            return -1;
    }
    return 0;
}

static int run(const cJSON *given, const struct strings *operands)
{
    AUTO_GOLDEN struct golden usable = {0}, bootable = {0};

    (void)operands;
    findings = cJSON_CreateArray();
    bool able = note("page size", arch_check_page_size(sysconf(_SC_PAGESIZE)), "anything at all");
    bool makes_images =
        default_image() || note("image tools", apt_check_tools(), "building goldens");
    able &= note("user network", check_slot(), "fc-netslot --mode user, the default");
    if (in_container())
        note("IPv6", check_ipv6(), "clones that reach IPv6 addresses too");
    check_goldens(&usable, &bootable);
    able &= makes_images || bootable.manifest.document;
    cli_progress("trying KVM");
    able &= check_vmms(&bootable);
    cli_progress("trying a clone");
    check_tuning(&usable);
    cli_progress("");
    note("userfaultfd", vmm_check_userfaultfd(),
         "fc-memserve --mode minor and copy, and lazy imports");
    note("huge pages", hugepages_check(1024), "fc-golden build --hugepages, at the default size");
    if (note("veth network", veth_check(), "fc-netslot --mode veth, for throughput"))
        note("firewall", firewall_check(), "lets veth slots' traffic through");
    note("cgroups", check_cgroups(), "limits on each clone's memory, CPU and processes");
    note("reflinks", check_reflinks(), "disks (--disk) that cost nothing to clone");
    if (print(json_true(given, "json")) < 0)
        return -1;
    return able ? STATUS_OK : STATUS_UNSUPPORTED;
}

const struct command command_doctor = {"doctor",
                                       "[--json]",
                                       "Says what this host can do, and how to get the rest.",
                                       "  fc-golden doctor\n",
                                       {options},
                                       0,
                                       0,
                                       run};
