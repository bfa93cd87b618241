#include "base/pagemap.h"

#include "base/scope.h"
#include "base/sparse.h"

int pagemap_read(int pagemap, uint64_t address, uint64_t *entries, size_t count)
{
    size_t length = count * sizeof *entries;

    if (pread(pagemap, entries, length, (off_t)(address / PAGE * sizeof *entries)) !=
        (ssize_t)length)
        return fail(ERROR_LOST, "cannot read a process's page map");
    return 0;
}

bool pagemap_is_private(uint64_t entry)
{
    return entry & (PRESENT | SWAPPED) && !(entry & FILE_BACKED);
}
