#include "base/own_cgroup.h"

#include "base/child.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#include <math.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define MOUNT "/sys/fs/cgroup"
#define MAIN_GROUP "fcvm-main"

/* A pipeline's other stages may start processes in the unit while we empty it. */
enum { DIVIDE_TRIES = 100 };
enum { ASK_SECONDS = 10 };

const char *const cgroup_controller_names[CGROUP_CONTROLLERS] = {"memory", "cpu", "pids"};

static bool lists(const char *list, const char *word)
{
    AUTO_FREE char *copy = xstrdup(list);

    for (char *rest = copy, *item; (item = strsep(&rest, ", \n"));)
        if (!strcmp(item, word))
            return true;
    return false;
}

static bool file_lists(const char *folder, const char *file, const char *word)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, file);
    AUTO_BUF struct buf list = {0};

    return file_read(AT_FDCWD, path, KIB, &list) == 0 && lists(buf_text(&list), word);
}

/* Our group in the v1 tree of this controller, or with "" in the v2 tree. NULL if there is none. */
static char *own_folder(const char *controller)
{
    AUTO_BUF struct buf own = {0};

    file_read(AT_FDCWD, "/proc/self/cgroup", 64 * KIB, &own);
    for (char *rest = own.data, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *names = strsep(&line, ":");
        if (line && lists(names, controller))
            return xformat(MOUNT "%s%s%s", *controller ? "/" : "", controller, line[1] ? line : "");
    }
    return NULL;
}

static bool is_unit(const char *folder)
{
    return ends_with(folder, ".service") || ends_with(folder, ".scope");
}

/* Cuts off the last part of a folder's path, unless that is the top of the tree. */
static bool go_up(char *folder)
{
    if (!strcmp(folder, MOUNT))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

/* A container's share of the tree, unlike the whole, has limits of its own. */
static bool is_top_of_container(const char *folder)
{
    return !strcmp(folder, MOUNT) && access(MOUNT "/cgroup.type", F_OK) == 0;
}

/* Our own group, or the unit or container that it is directly in. */
static char *v2_home(void)
{
    const char *chosen = getenv("FCVM_CGROUP");
    AUTO_FREE char *own = chosen ? xstrdup(chosen) : own_folder("");

    if (chosen || !own || is_unit(own))
        return TAKE(own);
    AUTO_FREE char *above = xstrdup(own);
    go_up(above);
    return is_unit(above) || is_top_of_container(above) ? TAKE(above) : TAKE(own);
}

/*
 * A user's own systemd marks nothing, and every folder under it is the user's. A scope, which every
 * terminal has, is described in a file; about a service, systemd must be asked.
 */
static bool is_delegated_by_user(char *unit)
{
    AUTO_FREE char *path = xformat("/run/user/%u/systemd/transient/%s", geteuid(), unit);
    AUTO_BUF struct buf said = {0};

    if (ends_with(unit, ".scope"))
        file_read(AT_FDCWD, path, MIB, &said);
    else if (is_unit(unit))
        child_run(
            (char *[]){"systemctl", "--user", "show", "--property=Delegate", "--", unit, NULL},
            &said, deadline_in(ASK_SECONDS));
    return strstr(buf_text(&said), "Delegate=yes\n");
}

/* Before version 251 systemd leaves no mark that a user can read, but it hands the folder over. */
static bool is_delegated(const char *folder)
{
    struct stat status;

    if (strstr(folder, "/user@"))
        return is_delegated_by_user(strrchr(folder, '/') + 1);
    return getxattr(folder, "user.delegate", NULL, 0) > 0 ||
           getxattr(folder, "trusted.delegate", NULL, 0) > 0 ||
           (stat(folder, &status) == 0 && status.st_uid != 0 && status.st_uid == geteuid());
}

void cgroup_move_all(const char *from, const char *to)
{
    AUTO_FREE char *source = xformat("%s/cgroup.procs", from);
    AUTO_FREE char *sink = xformat("%s/cgroup.procs", to);
    AUTO_BUF struct buf members = {0};

    if (file_read(AT_FDCWD, source, 16 * MIB, &members) < 0 || !members.length)
        return;
    mkdir(to, 0755);
    for (char *rest = members.data, *pid; (pid = strsep(&rest, "\n")) && *pid;)
        file_poke(sink, "%s", pid);
}

void own_cgroup_divide(void)
{
    AUTO_FREE char *home = v2_home();
    AUTO_BUF struct buf wanted = {0};

    if (!home)
        return;
    for (int i = 0; i < CGROUP_CONTROLLERS; i++)
        if (file_lists(home, "cgroup.controllers", cgroup_controller_names[i]) &&
            !file_lists(home, "cgroup.subtree_control", cgroup_controller_names[i]))
            buf_printf(&wanted, "+%s ", cgroup_controller_names[i]);
    if (!wanted.length || !(getenv("FCVM_CGROUP") || is_delegated(home)))
        return;
    AUTO_FREE char *control = xformat("%s/cgroup.subtree_control", home);
    AUTO_FREE char *group = xformat("%s/" MAIN_GROUP, home);
    for (int tries = 0; tries < DIVIDE_TRIES; tries++) {
        cgroup_move_all(home, group);
        if (file_poke(control, "%s", wanted.data) == 0 || errno != EBUSY)
            return;
    }
}

char *own_cgroup_folder(enum cgroup_controller controller)
{
    return own_folder(cgroup_controller_names[controller]) ?: own_folder("");
}

char *own_cgroup_parent(enum cgroup_controller controller, bool *v2)
{
    const char *name = cgroup_controller_names[controller];
    AUTO_FREE char *folder = own_folder(name);

    *v2 = !folder;
    if (*v2 && (!(folder = v2_home()) || !file_lists(folder, "cgroup.subtree_control", name)))
        return NULL;
    return access(folder, W_OK) == 0 ? TAKE(folder) : NULL;
}

char *own_cgroup_unit(void)
{
    char *unit = own_folder("");

    if (!unit)
        return xstrdup("");
    while (!is_unit(unit) && go_up(unit))
        continue;
    if (starts_with(strrchr(unit, '/'), "/session-"))
        go_up(unit);
    return unit;
}

static double number_in(const char *folder, const char *file, const char *label)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, file);
    return (double)file_number(path, label, 0);
}

/* No limit is "max" on v2, and -1 on v1. */
static double limit_in(const char *folder, const char *file)
{
    double limit = number_in(folder, file, "");
    return limit > 0 ? limit : INFINITY;
}

/* The page cache counts as free, since the kernel reclaims it when a clone needs the memory. */
static double memory_room(const char *folder, bool v2)
{
    double limit = v2 ? MIN(limit_in(folder, "memory.max"), limit_in(folder, "memory.high"))
                      : limit_in(folder, "memory.limit_in_bytes");

    return limit - number_in(folder, v2 ? "memory.current" : "memory.usage_in_bytes", "") +
           number_in(folder, "memory.stat", v2 ? "\ninactive_file " : "\ntotal_inactive_file ") +
           number_in(folder, "memory.stat", v2 ? "\nactive_file " : "\ntotal_active_file ");
}

static double cpu_room(const char *folder, bool v2)
{
    double period =
        v2 ? number_in(folder, "cpu.max", " ") : number_in(folder, "cpu.cfs_period_us", "");

    return limit_in(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us") / MAX(period, 1);
}

static double task_room(const char *folder, bool v2)
{
    (void)v2;
    return limit_in(folder, "pids.max") - number_in(folder, "pids.current", "");
}

static double least_room(enum cgroup_controller controller, double (*room)(const char *, bool))
{
    AUTO_FREE char *folder = own_folder(cgroup_controller_names[controller]);
    bool v2 = !folder;
    double least = INFINITY;

    if (v2)
        folder = own_folder("");
    for (bool more = folder; more; more = go_up(folder)) {
        double here = room(folder, v2);
        least = MIN(least, here);
    }
    return least;
}

struct cgroup_room own_cgroup_room(void)
{
    return (struct cgroup_room){least_room(CGROUP_CPU, cpu_room),
                                least_room(CGROUP_MEMORY, memory_room),
                                least_room(CGROUP_PIDS, task_room)};
}
