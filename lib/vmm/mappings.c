#include "vmm/mappings.h"

#include "base/sparse.h"
#include "base/text.h"
#include "vmm/backend.h"
#include "vmm/tracee.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* These very flags, and no PROT_EXEC, are what Firecracker's seccomp filter allows. */
enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

/* For the VMM's small mappings. It is less than the least memory of a guest. */
enum { SMALL_MAPPINGS = 8 * MIB };

static long round_down(long address)
{
    return address - address % HUGE_PAGE;
}

static long map_anonymous(struct tracee *tracee, long hint, long size, int protection)
{
    return tracee_call(tracee, SYS_mmap, (long[6]){hint, size, protection, ANONYMOUS, -1});
}

/*
 * The kernel puts a mapping at the top of the highest gap that holds it. So a page is mapped a
 * little below the top of the large gap, at an aligned address. The memory, whose size is a
 * multiple of 2 MiB, will end there, and smaller things go above.
 */
int mappings_align(struct vm *vm, double deadline)
{
    long size = 2 * (long)vm->plan.memory_bytes;
    struct tracee tracee;
    int seized = vm->plan.has_fault_server ? 1 : tracee_seize(&tracee, vm->process.pid, deadline);

    if (seized != 0)
        return MIN(seized, 0);
    long gap = map_anonymous(&tracee, 0, size, PROT_NONE);
    if (gap >= 0 && tracee_call(&tracee, SYS_munmap, (long[6]){gap, size}) == 0)
        map_anonymous(&tracee, round_down(gap + size - SMALL_MAPPINGS), PAGE, PROT_NONE);
    return tracee_release(&tracee);
}

static cJSON *find_regions(const struct vm *vm, int memory)
{
    AUTO_FREE char *path = xformat("/proc/%d/maps", vm->process.pid);
    AUTO_BUF struct buf maps = {0};
    struct stat file;

    if (fstat(memory, &file) < 0 || file_read(AT_FDCWD, path, 16 * MIB, &maps) < 0) {
        error_set_errno("cannot find the guest's memory");
        return NULL;
    }
    cJSON *regions = cJSON_CreateArray();
    for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
        if (!strstr(line, " /memfd:") && !strstr(line, "/memory"))
            continue;
        /* START-END PERMISSIONS OFFSET DEVICE INODE */
        uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
        uint64_t offset = strtoull(strchr(line + 1, ' '), &line, 16);
        if (strtoull(strchr(line + 1, ' '), NULL, 10) == file.st_ino)
            cJSON_AddItemToArray(
                regions,
                json_make("{'base_host_virt_addr':%f,'size':%f,'offset':%f,'page_size':%d}",
                          (double)start, (double)(end - start), (double)offset,
                          vm->plan.hugepages ? HUGE_PAGE : PAGE));
    }
    return regions;
}

static long whole_number(const cJSON *json, const char *key)
{
    return (long)json_number(json, key, 0);
}

static int map_own_file(struct tracee *tracee, const cJSON *regions)
{
    const cJSON *region;

    cJSON_ArrayForEach (region, regions) {
        long arguments[] = {whole_number(region, "base_host_virt_addr"),
                            whole_number(region, "size"),
                            PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                            FD_OWN_FILE,
                            whole_number(region, "offset")};
        if (tracee_call(tracee, SYS_mmap, arguments) < 0)
            return fail_errno("cannot map the golden's memory");
    }
    return 0;
}

static int move_blocks(struct tracee *tracee, const cJSON *moves)
{
    const cJSON *move;

    cJSON_ArrayForEach (move, moves) {
        long size = whole_number(move, "size");
        long arguments[6] = {whole_number(move, "from"), size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
                             whole_number(move, "to")};
        if (tracee_call(tracee, SYS_mremap, arguments) < 0)
            return fail_errno("cannot move a block of the guest's memory");
    }
    return 0;
}

/*
 * The blocks are made in a staging area, so that until the move, nothing is lost if the host turns
 * out to have no huge page. The VMM is held all the while, and cannot change what is being copied.
 */
static int attach_with_blocks(struct tracee *tracee, const struct vm *vm,
                              struct memory_layout *layout, const struct memory_client *client)
{
    long size = (long)vm->plan.memory_bytes + HUGE_PAGE;
    long area = map_anonymous(tracee, 0, size, PROT_READ | PROT_WRITE);

    if (area >= 0 && tracee_call(tracee, SYS_madvise, (long[6]){area, size, MADV_HUGEPAGE}) == 0)
        layout->staging = (uint64_t)round_down(area + HUGE_PAGE - 1);
    AUTO_JSON cJSON *moves = client->attach(client->context, layout);
    if (!moves || move_blocks(tracee, moves) < 0)
        return -1;
    if (area >= 0)
        tracee_call(tracee, SYS_munmap, (long[6]){area, size});
    return 0;
}

int mappings_attach(struct vm *vm, int memory, const struct memory_client *client, double deadline)
{
    const struct vm_plan *plan = &vm->plan;
    bool remaps = plan->is_own_file && !plan->vmm->maps_read_only_files;
    AUTO_JSON cJSON *regions = find_regions(vm, memory);
    struct memory_layout layout = {regions, vm->faults};
    struct tracee tracee;

    if (!regions)
        return -1;
    int seized =
        remaps || plan->takes_blocks ? tracee_seize(&tracee, vm->process.pid, deadline) : 1;
    if (seized < 0)
        return -1;
    if (seized > 0)
        return remaps ? fail_errno("cannot trace it") : vm_attach(client, &layout);
    int result = remaps ? map_own_file(&tracee, regions) : 0;
    if (result == 0)
        result = plan->takes_blocks ? attach_with_blocks(&tracee, vm, &layout, client)
                                    : vm_attach(client, &layout);
    struct error cause = error_save();
    int released = tracee_release(&tracee);
    return result < 0 ? error_restore(&cause) : released;
}

static bool is_in_aligned_region(const cJSON *regions, long address)
{
    const cJSON *region;

    cJSON_ArrayForEach (region, regions) {
        long start = whole_number(region, "base_host_virt_addr");
        if (address >= start && address < start + whole_number(region, "size"))
            return (start - whole_number(region, "offset")) % HUGE_PAGE == 0;
    }
    return false;
}

/* A mapping's first line is START-END..., and its others are NAME: NUMBER kB. */
long long mappings_count_huge(const struct vm *vm, const cJSON *regions)
{
    static const char *const kinds[] = {
        "AnonHugePages:", "ShmemPmdMapped:", "Private_Hugetlb:", "Shared_Hugetlb:"};
    AUTO_FREE char *path = xformat("/proc/%d/smaps", vm->process.pid);
    AUTO_BUF struct buf text = {0};
    bool counts = false;
    long long kib = 0;

    if (file_read(AT_FDCWD, path, 16 * MIB, &text) < 0)
        return -1;
    for (char *rest = text.data, *line, *end; (line = strsep(&rest, "\n"));) {
        long start = strtol(line, &end, 16);
        counts = *end == '-' ? is_in_aligned_region(regions, start) : counts;
        for (size_t i = 0; i < COUNT(kinds); i++)
            if (counts && starts_with(line, kinds[i]))
                kib += strtol(line + strlen(kinds[i]), NULL, 10);
    }
    return kib * (long long)KIB;
}
