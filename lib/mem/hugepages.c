#include "mem/hugepages.h"

#include "base/file.h"

#define POOL "/sys/kernel/mm/hugepages/hugepages-2048kB/"

int hugepages_check(size_t count)
{
    long long total = file_number(POOL "nr_hugepages", "", 0);
    long long spare =
        file_number(POOL "free_hugepages", "", 0) - file_number(POOL "resv_hugepages", "", 0);

    if (spare >= (long long)count)
        return 0;
    return fail(ERROR_UNSUPPORTED,
                "%zu free 2 MiB pages are needed, and there are %lld; as root, run: sysctl "
                "vm.nr_hugepages=%lld",
                count, spare, total - spare + (long long)count);
}
