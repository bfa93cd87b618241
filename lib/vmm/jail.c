/*
 * The VMM's jail.
 *
 * It starts as process 1 of new PID, mount, IPC and UTS namespaces, inside its slot's network
 * namespace and its cgroup. Its root is a tiny tmpfs with read-only binds of its own files and the
 * devices it needs. Then it loses every capability, and, if we are root, becomes a user of its own.
 * Each VMM adds its own seccomp filter. An ordinary user has already joined the slot's user
 * namespace, which is what permits all this.
 *
 * Of /proc it has only the folder of its own descriptors, by which it opens what it was handed. A
 * new /proc would show more, and cannot be mounted in a container that masks parts of its own.
 *
 * The paths inside are the same for every clone, since snapshots have them baked in.
 */
#include "vmm/backend.h"

#include "base/container.h"
#include "base/privilege.h"
#include "base/wait.h"
#include "vmm/inject.h"

#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { ENTRIES_MAX = 24, FILES_MAX = 1024, STACK_BYTES = 8 * MIB };

#define OWN_FILE "/fcvm/memory"

struct jail {
    const struct vm_plan *plan;
    const struct launch *launch;
    bool root;
    uid_t uid;

    /* Gathered while the host's files are in view. */
    char loader[256], libraries[PATH_MAX];
    size_t count;
    struct entry {
        const char *path;
        struct stat status;
        int tree;
    } entries[ENTRIES_MAX];
};

static int gather(struct jail *jail, const char *from, const char *path, bool optional)
{
    struct entry *entry = &jail->entries[jail->count];
    struct mount_attr limits = {.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID};

    if (stat(from, &entry->status) < 0)
        return optional ? 0 : fail_errno("cannot find %s", from);
    entry->path = path;
    entry->tree = -1;
    jail->count++;
    /* Root's VMM is a user who may not open the host's device nodes, so it gets its own. */
    if (jail->root && S_ISCHR(entry->status.st_mode))
        return 0;
    entry->tree = open_tree(AT_FDCWD, from, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
    if (entry->tree < 0 ||
        mount_setattr(entry->tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &limits, sizeof limits) < 0)
        return fail_errno("cannot bind %s", from);
    return 0;
}

static int gather_host(struct jail *jail, const char *const *paths)
{
    for (; paths && *paths; paths++)
        if (gather(jail, *paths, *paths, true) < 0)
            return -1;
    return 0;
}

static int gather_all(struct jail *jail)
{
    static const char *const own[] = {"/fcvm/root", "/fcvm/kernel", "/fcvm/initrd"};

    const struct vm_plan *plan = jail->plan;
    bool own_faults = jail->launch->faults == FAULTS_OWN && access("/dev/userfaultfd", W_OK) == 0;

    for (size_t i = 0; i < (plan->restore ? 1 : COUNT(own)); i++) {
        AUTO_FREE char *from = xformat("%s%s", plan->folder, strrchr(own[i], '/'));
        if (gather(jail, from, own[i], false) < 0)
            return -1;
    }
    AUTO_FREE char *memory = xformat("%s/memory", plan->folder);
    if ((plan->is_own_file && gather(jail, memory, OWN_FILE, false) < 0) ||
        gather(jail, plan->program, plan->program, false) < 0 ||
        gather(jail, "/proc/self/fd", "/proc/self/fd", false) < 0 ||
        gather_host(jail, (const char *[]){"/dev/null", "/dev/urandom", "/dev/net/tun", NULL}) <
            0 ||
        gather_host(jail, (const char *[]){plan->emulated ? NULL : "/dev/kvm", NULL}) < 0 ||
        gather_host(jail, (const char *[]){own_faults ? "/dev/userfaultfd" : NULL, NULL}) < 0)
        return -1;
    if (gather_host(jail, jail->launch->data) < 0)
        return -1;
    if (!vmm_find_loader(plan->program, jail->loader, sizeof jail->loader))
        return 0;
    /* Each distribution keeps the libraries in the folder where the loader really is. */
    if (!realpath(jail->loader, jail->libraries))
        return fail_errno("cannot find %s", jail->loader);
    bool among_them = !strcmp(jail->loader, jail->libraries);
    return gather_host(
        jail, (const char *[]){dirname(jail->libraries), among_them ? NULL : jail->loader, NULL});
}

static int place(struct entry *entry)
{
    const char *path = entry->path + 1;
    AUTO_FREE char *folder =
        xformat("./%.*s", (int)(strrchr(entry->path, '/') - entry->path), path);
    mode_t type = entry->status.st_mode & S_IFMT;

    if (make_folders(folder, 0755) < 0)
        return -1;
    if (entry->tree < 0
            ? mknod(path, S_IFCHR | 0666, entry->status.st_rdev) < 0
            : (type == S_IFDIR ? mkdir(path, 0755) : mknod(path, S_IFREG | 0444, 0)) < 0 ||
                  move_mount(entry->tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH) < 0)
        return fail_errno("cannot put %s in the jail", entry->path);
    close_fd(&entry->tree);
    return 0;
}

static int make_root(struct jail *jail)
{
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return fail_errno("cannot make a private mount namespace");
    if (gather_all(jail) < 0)
        return -1;
    umask(0);
    if (mount("jail", "/dev", "tmpfs", MS_NOSUID, "mode=755,size=64k,nr_inodes=128") < 0 ||
        chdir("/dev") < 0 || mkdir("run", 0777) < 0)
        return fail_errno("cannot make the jail's root");
    for (size_t i = 0; i < jail->count; i++)
        if (place(&jail->entries[i]) < 0)
            return -1;
    if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
        return fail_errno("cannot enter the jail");
    return 0;
}

/* A descriptor from outside would let the file's owner change its mode, and open it for writing. */
static int open_own_file(const struct vm_plan *plan)
{
    AUTO_CLOSE int fd = open(OWN_FILE, O_RDONLY);

    if (fd < 0 || dup2(fd, plan->vmm->maps_read_only_files ? FD_MEMORY : FD_OWN_FILE) < 0)
        return fail_errno("cannot open the golden's memory");
    return 0;
}

static int enter(void *context)
{
    struct jail *jail = context;
    off_t disk_bytes = jail->plan->disk < 0 ? 0 : lseek(FD_DISK, 0, SEEK_END);
    rlim_t largest_file = MAX((rlim_t)disk_bytes, jail->plan->memory_bytes);

    if (cgroup_enter_v1(jail->plan->cgroup) < 0)
        return -1;
    if (setns(FD_NETNS, CLONE_NEWNET) < 0)
        return fail_errno("cannot enter the slot");
    close(FD_NETNS);
    setsid();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){FILES_MAX, FILES_MAX});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){largest_file, largest_file});
    /* With no limit on its stack, some kernels would lay its mappings out from the bottom up. */
    setrlimit(RLIMIT_STACK, &(struct rlimit){STACK_BYTES, STACK_BYTES});
    if (make_root(jail) < 0)
        return container_blame();
    if ((jail->plan->is_own_file && open_own_file(jail->plan) < 0) ||
        become_nobody(jail->root, jail->uid) < 0)
        return -1;
    if (jail->launch->faults == FAULTS_INJECTED && ptrace(PTRACE_TRACEME, 0, 0, 0) < 0)
        return fail(ERROR_UNSUPPORTED, "this memory mode needs ptrace(2), which is forbidden here; "
                                       "use --mode file");
    return 0;
}

/* Returns the VMM's end. Firecracker opens its log again by path, as whichever user it runs as. */
static int open_log(struct vm_log *log)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    log->fd = ends[0];
    set_nonblocking(log->fd);
    fchmod(ends[1], 0666);
    return ends[1];
}

int vm_launch(struct vm *vm, const struct launch *launch, double deadline)
{
    struct jail jail = {&vm->plan, launch, is_real_root(), private_uid()};
    bool injected = launch->faults == FAULTS_INJECTED;
    AUTO_CLOSE int device = injected ? open("/dev/userfaultfd", O_RDWR | O_CLOEXEC) : -1;
    AUTO_CLOSE int console = open_log(&vm->console);
    AUTO_CLOSE int messages = open_log(&vm->messages);

    if (console < 0 || messages < 0)
        return -1;
    set_nonblocking(messages);
    if (jail.root && vm->plan.disk >= 0 && fchown(vm->plan.disk, jail.uid, jail.uid) < 0)
        return fail_errno("cannot give the disk to the VMM");
    int fds[FD_COUNT] = {-1,          console,       messages,      launch->memory, vm->state,
                         launch->api, launch->agent, vm->plan.disk, device,         vm->plan.netns};
    struct child_plan plan = {.argv = launch->argv,
                              .envp = (char *[]){NULL},
                              .fds = fds,
                              .fd_count = FD_COUNT,
                              .namespaces =
                                  CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS,
                              .cgroup = cgroup_descriptor(vm->plan.cgroup),
                              .prepare = enter,
                              .context = &jail};

    if (child_start(&vm->process, &plan) < 0)
        return -1;
    if (injected)
        vm->faults = inject_userfaultfd(&vm->process, device < 0 ? -1 : FD_FAULT_DEVICE, deadline);
    return injected && vm->faults < 0 ? -1 : 0;
}
