/* From the initramfs to a running system: drivers, a writable root, and the network. */
#include "agent.h"

#include "base/child.h"
#include "net/guest.h"
#include "net/link.h"

#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct mount {
    const char *from, *target, *type;
    unsigned long flags;
    const char *options;
};

static int mount_all(const struct mount *mounts)
{
    for (const struct mount *each = mounts; each->target; each++) {
        mkdir(each->target, 0755);
        if (mount(each->from, each->target, each->type, each->flags, each->options) < 0)
            return fail_errno("cannot mount %s", each->target);
    }
    return 0;
}

static int load_modules(void)
{
    AUTO_STRINGS struct strings modules = folder_names(AT_FDCWD, "/modules");

    for (size_t i = 0; i < modules.count; i++) {
        AUTO_FREE char *path = xformat("/modules/%s", modules.item[i]);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        /* ENODEV is an accelerated driver for a CPU that this is not. */
        if (syscall(SYS_finit_module, fd, "", 0) < 0 && errno != ENODEV)
            return fail_errno("cannot load %s", path);
    }
    return remove_tree(AT_FDCWD, "/modules");
}

static bool is_writable(const char *disk)
{
    AUTO_CLOSE int fd = open(disk, O_RDONLY | O_CLOEXEC);
    int read_only = 1;

    return ioctl(fd, BLKROGET, &read_only) == 0 && !read_only;
}

/* Writes go to the writable disk if there is one, and otherwise to memory. */
static int mount_root(void)
{
    static const struct mount devices[] = {{"dev", "/dev", "devtmpfs", MS_NOSUID}, {0}};
    static const struct mount memory[] = {{"upper", "/upper", "tmpfs", 0, "mode=755"}, {0}};
    static const struct mount root[] = {
        {"root", "/new", "overlay", MS_NOATIME,
         "lowerdir=/lower,upperdir=/upper/files,workdir=/upper/work"},
        {"/dev", "/new/dev", NULL, MS_MOVE},
        {0}};

    if (mount_all(devices) < 0)
        return -1;
    bool reversed = is_writable("/dev/vda"); /* QEMU's arm64 machine numbers disks from the last */
    const struct mount lower[] = {
        {reversed ? "/dev/vdb" : "/dev/vda", "/lower", "erofs", MS_RDONLY}, {0}};
    const struct mount disk[] = {{reversed ? "/dev/vda" : "/dev/vdb", "/upper", "ext4", MS_NOATIME},
                                 {0}};
    if (mount_all(lower) < 0 || mount_all(access("/dev/vdb", F_OK) == 0 ? disk : memory) < 0)
        return -1;
    if (mkdir("/upper/files", 0755) < 0 || mkdir("/upper/work", 0755) < 0)
        return fail_errno("cannot write to /upper");
    if (mount_all(root) < 0)
        return -1;
    if (chdir("/new") < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0)
        return fail_errno("cannot change to the root");
    return 0;
}

int boot_system(void)
{
    static const struct mount system[] = {
        {"proc", "/proc", "proc", MS_NOSUID | MS_NODEV},
        {"sys", "/sys", "sysfs", MS_NOSUID | MS_NODEV},
        {"cgroup", "/sys/fs/cgroup", "cgroup2", MS_NOSUID | MS_NODEV},
        {"pts", "/dev/pts", "devpts", MS_NOSUID},
        {"shm", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV},
        {0}};
    AUTO_BUF struct buf said = {0};

    if (load_modules() < 0 || mount_root() < 0 || mount_all(system) < 0)
        return -1;
    if (chmod("/tmp", 01777) < 0 || symlink("/proc/self/fd", "/dev/fd") < 0 ||
        sethostname("clone", strlen("clone")) < 0)
        return fail_errno("cannot set up the root");
    /* Left on, these would wake in every clone and dirty its memory. */
    file_poke("/proc/sys/vm/compaction_proactiveness", "0");
    file_poke("/proc/sys/vm/stat_interval", "120");
    setenv("PATH", "/usr/local/bin:/usr/sbin:/usr/bin", true);
    setenv("LANG", "C.UTF-8", true);
    if (child_run((char *[]){"busybox", "--install", "-s", NULL}, &said, deadline_in(120)) < 0)
        return fail_context("cannot link busybox's commands");
    return 0;
}

int boot_network(void)
{
    static const char resolvers[] = "nameserver " GUEST_DNS_FIRST "\n"
                                    "nameserver " GUEST_DNS_SECOND "\n"
                                    "nameserver " GUEST_DNS6 "\n";
    AUTO_LINKS struct links links;

    /*
     * 127.0.0.0/8 is routed out like any other network, so a URL with the host's loopback address
     * works as typed when the policy outside allows it.
     */
    if (links_open(&links) < 0 || link_configure(&links, "eth0") < 0 ||
        link_up(&links, "lo", 0, NULL) < 0 ||
        link_remove_address(&links, "lo", "127.0.0.1/8") < 0 ||
        link_up(&links, "eth0", GUEST_MTU, NULL) < 0 ||
        link_join(&links, "eth0", GUEST_ADDRESS GUEST_PREFIX, GATEWAY_ADDRESS, GATEWAY_MAC, true) <
            0 ||
        link_join(&links, "eth0", GUEST_ADDRESS6 "/64", GATEWAY_ADDRESS6, GATEWAY_MAC, true) < 0)
        return -1;
    return file_replace(AT_FDCWD, "/etc/resolv.conf", resolvers, strlen(resolvers), 0644);
}
