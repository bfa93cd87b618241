#include "vmm/host_tuning.h"

#include "base/container.h"
#include "base/file.h"
#include "base/text.h"

#define TRANSPARENT "/sys/kernel/mm/transparent_hugepage/"
#define NX_HUGE_PAGES "/sys/module/kvm/parameters/nx_huge_pages"

/* A file that cannot be read says nothing. */
static bool says(const char *path, const char *words)
{
    AUTO_BUF struct buf text = {0};

    file_read(AT_FDCWD, path, 16 * MIB, &text);
    return strstr(buf_text(&text), words);
}

int tuning_check_transparent_huge_pages(void)
{
    static const char *const own_setting = TRANSPARENT "hugepages-2048kB/enabled";
    const char *setting = access(own_setting, F_OK) < 0 || says(own_setting, "[inherit]")
                              ? TRANSPARENT "enabled"
                              : own_setting;

    if (access(setting, F_OK) < 0)
        return fail(ERROR_UNSUPPORTED, "use a kernel that has CONFIG_TRANSPARENT_HUGEPAGE");
    if (says(setting, "[never]"))
        return fail(ERROR_UNSUPPORTED, "they are off; %s echo madvise >%s", as_root_run(), setting);
    if (says(TRANSPARENT "shmem_enabled", "[deny]"))
        return fail(ERROR_UNSUPPORTED,
                    "shared memory is denied them; %s echo never >" TRANSPARENT "shmem_enabled",
                    as_root_run());
    if (file_number("/proc/self/status", "THP_enabled:", 1) == 0)
        return fail(ERROR_UNSUPPORTED, "a parent of this process turned them off, with "
                                       "PR_SET_THP_DISABLE; start fcvm from another");
    return 0;
}

static bool has_multihit(void)
{
    return !says("/sys/devices/system/cpu/vulnerabilities/itlb_multihit", "Not affected");
}

/* Where the CPU has the flaw, the setting is all that keeps a guest from halting the host. */
int tuning_check_nx_huge_pages(void)
{
    if (!says(NX_HUGE_PAGES, "Y"))
        return 0;
    if (has_multihit())
        return fail(
            ERROR_UNSUPPORTED,
            "KVM splits them, since a hostile guest could halt this CPU; leave that on, and "
            "use a CPU without the iTLB multihit flaw");
    return fail(ERROR_UNSUPPORTED,
                "KVM splits them, which this CPU does not need; %s echo off >" NX_HUGE_PAGES,
                as_root_run());
}

/* The lock has favoured readers since Linux 6.0, and KVM stopped taking it in 6.12's updates. */
int tuning_check_cgroup_lock(void)
{
    AUTO_BUF struct buf release = {0};

    file_read(AT_FDCWD, "/proc/sys/kernel/osrelease", KIB, &release);
    if (!starts_with(buf_text(&release), "6.") || strtol(release.data + 2, NULL, 10) >= 12 ||
        access(NX_HUGE_PAGES, F_OK) < 0 || says(NX_HUGE_PAGES, "never") ||
        says("/proc/self/mounts", "favordynmods"))
        return 0;
    AUTO_FREE char *remedy =
        says("/proc/self/mounts", " /sys/fs/cgroup cgroup2 ")
            ? xformat("%s mount -o remount,favordynmods /sys/fs/cgroup", as_root_run())
            : xstrdup("boot with cgroup_favordynmods=true");
    return fail(ERROR_UNSUPPORTED, "this kernel can take 30 to 70 ms to make each VM; %s%s",
                has_multihit() ? "" : "boot with kvm.nx_huge_pages=never, or ", remedy);
}
