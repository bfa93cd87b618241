#include "base/cgroup.h"

#include "base/file.h"
#include "base/privilege.h"
#include "base/text.h"
#include "base/wait.h"

#include <sys/file.h>
#include <sys/stat.h>

#define PREFIX "fcvm-clone-"

enum { CPU_PERIOD_US = 100000, LOCK_SECONDS = 10 };

static int set(const char *folder, const char *file, long long value)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, file);
    return file_poke(path, "%lld", value);
}

static int limit(const char *folder, int controller, bool v2, const struct cgroup_limits *limits)
{
    if (controller == CGROUP_MEMORY)
        return set(folder, v2 ? "memory.max" : "memory.limit_in_bytes",
                   (long long)limits->memory_bytes);
    if (controller == CGROUP_PIDS)
        return set(folder, "pids.max", limits->processes);
    /* v1 refuses a quota above an ancestor's, which then is the tighter limit anyway. */
    int result =
        set(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", (long long)(limits->cpus * CPU_PERIOD_US));
    return result < 0 && !v2 && errno == EINVAL ? 0 : result;
}

/* The shared lock on the parent keeps a sweep from seeing the folder before it is locked. */
static int add_folder(struct cgroup *group, const char *parent, const char *path,
                      enum cgroup_controller controller, bool v2)
{
    AUTO_CLOSE int above = open(parent, O_DIRECTORY | O_CLOEXEC);

    if (file_lock(above, LOCK_SH, deadline_in(LOCK_SECONDS)) < 0)
        return fail_context("%s", parent);
    if (mkdir(path, 0700) < 0) /* controllers can share a tree */
        return errno == EEXIST ? 0 : fail_errno("cannot make the cgroup %s", path);
    int lock = open(path, O_DIRECTORY | O_CLOEXEC);
    flock(lock, LOCK_SH);
    group->folder[group->count].path = xstrdup(path);
    group->folder[group->count].lock = lock;
    group->folder[group->count].controller = controller;
    group->folder[group->count++].v2 = v2;
    return 0;
}

int cgroup_make(struct cgroup *group, const char *id, const struct cgroup_limits *limits)
{
    for (int i = 0; i < CGROUP_CONTROLLERS; i++) {
        bool v2 = false;
        AUTO_FREE char *parent = own_cgroup_parent(i, &v2);
        if (!parent)
            continue;
        AUTO_FREE char *path = xformat("%s/" PREFIX "%s", parent, id);
        if (add_folder(group, parent, path, i, v2) < 0 || limit(path, i, v2, limits) < 0)
            return -1;
    }
    return 0;
}

const int *cgroup_descriptor(const struct cgroup *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->folder[i].v2)
            return &group->folder[i].lock;
    return NULL;
}

int cgroup_enter_v1(const struct cgroup *group)
{
    /* Moving only the calling thread spares v1 a global lock and its RCU wait. */
    for (size_t i = 0; i < group->count; i++)
        if (!group->folder[i].v2 && set(group->folder[i].path, "tasks", 0) < 0)
            return -1;
    return 0;
}

void cgroup_join(struct cgroup *group, pid_t helper)
{
    for (size_t i = 0; i < group->count; i++) {
        if (!group->folder[i].origin)
            group->folder[i].origin = own_cgroup_folder(group->folder[i].controller);
        if (helper)
            set(group->folder[i].path, "cgroup.procs", helper);
        set(group->folder[i].path, "cgroup.procs", 0);
    }
}

void cgroup_step_out(const struct cgroup *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->folder[i].origin)
            set(group->folder[i].origin, "cgroup.procs", 0);
}

bool cgroup_ran_out_of_memory(const struct cgroup *group)
{
    for (size_t i = 0; i < group->count; i++) {
        AUTO_FREE char *path = xformat("%s/memory.%s", group->folder[i].path,
                                       group->folder[i].v2 ? "events" : "oom_control");
        if (file_number(path, "\noom_kill ", 0) > 0)
            return true;
    }
    return false;
}

void cgroup_remove(struct cgroup *group)
{
    while (group->count) {
        group->count--;
        if (group->folder[group->count].origin)
            cgroup_move_all(group->folder[group->count].path, group->folder[group->count].origin);
        free(TAKE(group->folder[group->count].origin));
        rmdir(group->folder[group->count].path);
        close(group->folder[group->count].lock);
        free(group->folder[group->count].path);
    }
}

void cgroup_sweep(void)
{
    for (int i = 0; i < CGROUP_CONTROLLERS; i++) {
        bool v2;
        AUTO_FREE char *parent = own_cgroup_parent(i, &v2);
        AUTO_CLOSE int dir = parent ? open(parent, O_DIRECTORY | O_CLOEXEC) : -1;
        if (dir < 0 || file_lock(dir, LOCK_EX, deadline_in(LOCK_SECONDS)) < 0)
            continue;
        AUTO_STRINGS struct strings names = folder_names(dir, ".");
        for (size_t n = 0; n < names.count; n++) {
            if (!starts_with(names.item[n], PREFIX))
                continue;
            AUTO_CLOSE int group = openat(dir, names.item[n], O_DIRECTORY | O_CLOEXEC);
            if (flock(group, LOCK_EX | LOCK_NB) == 0)
                unlinkat(dir, names.item[n], AT_REMOVEDIR);
        }
    }
}

bool cgroup_sweep_needs_privilege(void)
{
    for (int i = 0; i < CGROUP_CONTROLLERS; i++) {
        bool v2;
        struct stat status;
        AUTO_FREE char *parent = own_cgroup_parent(i, &v2);
        if (parent && stat(parent, &status) == 0 &&
            (status.st_uid != geteuid() || !(status.st_mode & S_IWUSR)))
            return is_real_root();
    }
    return false;
}

char *cgroup_missing(void)
{
    struct buf missing = {0};

    for (int i = 0; i < CGROUP_CONTROLLERS; i++) {
        bool v2;
        AUTO_FREE char *parent = own_cgroup_parent(i, &v2);
        if (!parent)
            buf_printf(&missing, "%s%s", missing.length ? ", " : "", cgroup_controller_names[i]);
    }
    return buf_take(&missing);
}
