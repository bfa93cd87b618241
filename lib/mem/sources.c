#include "mem/sources.h"

#include "base/thread.h"
#include "vmm/vm.h"

#include <linux/magic.h>
#include <sys/vfs.h>

static void note_size(struct sources *sources, const struct shared_memory *shared)
{
    sources->pages = shared->pages;
    sources->page_size = shared->page_size;
}

static int map_file(struct sources *sources, int dir, const char *path, size_t page_size)
{
    AUTO_CLOSE int file = openat(dir, path, O_RDONLY | O_CLOEXEC);
    struct statfs system;

    if (file < 0 || fstatfs(file, &system) < 0)
        return fail_errno("cannot read %s", path);
    if (shared_memory_map(&sources->own_file, file, page_size) < 0)
        return -1;
    note_size(sources, &sources->own_file);
    /* On tmpfs, reading a hole fills it for good, or kills the reader if there is no room. */
    sources->own_file_will_do = !sources->huge_file && system.f_type != TMPFS_MAGIC;
    return 0;
}

int sources_open(struct sources *sources, const struct golden *golden)
{
    const struct vmm *vmm = golden_vmm(golden);
    bool huge = golden->manifest.options.hugepages;
    size_t page_size = huge ? HUGE_PAGE : PAGE;

    *sources = (struct sources){.huge_file = huge && vmm && vmm->maps_huge_files,
                                .copying = PTHREAD_MUTEX_INITIALIZER};
    if (!golden_is_lazy(golden))
        return map_file(sources, golden->dir, "memory", page_size);
    struct pack *pack = pack_open_lazy(golden);
    if (!pack || shared_memory_stream(&sources->copy, pack, page_size, sources->huge_file) < 0)
        return -1;
    note_size(sources, &sources->copy);
    sources->has_copy = true;
    return 0;
}

int sources_open_file(struct sources *sources, const char *path, size_t page_size)
{
    *sources = (struct sources){.copying = PTHREAD_MUTEX_INITIALIZER};
    return map_file(sources, AT_FDCWD, path, page_size);
}

struct shared_memory *sources_copy(struct sources *sources)
{
    pthread_mutex_lock(&sources->copying);
    if (!sources->has_copy)
        sources->has_copy = shared_memory_load(&sources->copy, sources->own_file.fd,
                                               sources->page_size, sources->huge_file) == 0;
    pthread_mutex_unlock(&sources->copying);
    return sources->has_copy ? &sources->copy : NULL;
}

/* If this fails, clones go on with the file. */
static void *copy_beside(void *sources)
{
    sources_copy(sources);
    return NULL;
}

void sources_begin_copy(struct sources *sources)
{
    if (!sources->has_copy && !atomic_exchange(&sources->has_begun, true))
        sources->has_begun = thread_detach(copy_beside, sources) == 0;
}

struct shared_memory *sources_best(struct sources *sources)
{
    return sources->own_file_will_do && !sources->has_copy ? &sources->own_file
                                                           : sources_copy(sources);
}

double sources_resident_bytes(const struct sources *sources)
{
    return sources->has_copy ? shared_memory_resident_bytes(&sources->copy) : 0;
}
