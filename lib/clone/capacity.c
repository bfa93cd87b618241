#include "clone/capacity.h"

#include "base/limits.h"
#include "base/own_cgroup.h"
#include "base/thread.h"
#include "golden/golden.h"

/* The most that one clone has, with its keeper, its network and its fc-cdp-shot, besides vCPUs. */
enum { TASKS_FOR_A_CLONE = 16 };

/* In whichever of our processes holds the most. */
enum { FILES_FOR_A_CLONE = 8, FILES_TO_START = 32 };

/* An emulated guest keeps all its vCPUs busy. A clone is reckoned to dirty half its memory. */
size_t clone_capacity(const char *name, int sharing)
{
    AUTO_GOLDEN struct golden golden = {0};
    struct cgroup_room room = own_cgroup_room();
    long cores = (long)MIN(cpu_count(), room.cpus + 0.5);
    double free_bytes = (double)file_number("/proc/meminfo", "MemAvailable:", 0) * KIB;

    if (golden_open(&golden, name) < 0)
        manifest_take(&golden.manifest, NULL); /* for its defaults */
    int vcpus = golden.manifest.options.vcpus;
    if (golden.manifest.vmm.emulated)
        cores /= vcpus;
    double fit =
        MIN(free_bytes, room.memory_bytes) / MIB / (golden.manifest.options.memory_mib / 2.0);
    fit = MIN(fit, room.tasks / (TASKS_FOR_A_CLONE + vcpus));
    return (size_t)MAX(MIN((double)(MAX(cores, 1) * sharing), fit), 1);
}

static void limit_room(struct room *room, double clones, const char *limit)
{
    size_t most = (size_t)MAX(MIN(clones, (double)room->most), 1);

    if (most < room->most)
        *room = (struct room){room->wanted, most, limit};
}

struct room clone_room(size_t wanted)
{
    struct room room = {wanted, wanted};

    limit_room(&room, (limits_files() - FILES_TO_START) / FILES_FOR_A_CLONE,
               "the limit on open files (ulimit -n)");
    limit_room(&room, limits_task_room((double)wanted * TASKS_FOR_A_CLONE) / TASKS_FOR_A_CLONE,
               "the limit on processes (ulimit -u)");
    limit_room(&room, own_cgroup_room().tasks / TASKS_FOR_A_CLONE,
               "the cgroup's limit on tasks (TasksMax)");
    return room;
}
