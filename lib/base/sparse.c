#include "base/sparse.h"

#include "base/scope.h"

#include <sys/mman.h>
#include <sys/stat.h>

bool all_zero(const void *bytes, size_t length)
{
    const char *first = bytes;
    return !length || (!*first && !memcmp(first, first + 1, length - 1));
}

int sparse_scan(const void *bytes, size_t length, size_t offset, sparse_visit *visit, void *context)
{
    const char *base = bytes;

    for (size_t start = 0, end; start < length; start = end + PAGE) {
        for (end = start; end < length && !all_zero(base + end, MIN(PAGE, length - end));)
            end = MIN(end + PAGE, length);
        if (end > start && visit(context, offset + start, base + start, end - start) < 0)
            return -1;
    }
    return 0;
}

int sparse_scan_file(int fd, sparse_visit *visit, void *context)
{
    struct stat file;
    int result = 0;

    if (fstat(fd, &file) < 0)
        return fail_errno("cannot read a file");
    if (!file.st_size)
        return 0;
    char *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return fail_errno("cannot map a file");
    for (off_t start, end = 0; result == 0 && (start = lseek(fd, end, SEEK_DATA)) >= 0;) {
        end = lseek(fd, start, SEEK_HOLE);
        result = sparse_scan(bytes + start, (size_t)(end - start), (size_t)start, visit, context);
    }
    munmap(bytes, (size_t)file.st_size);
    return result;
}

int sparse_write(void *context, size_t offset, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t put = pwrite(*(int *)context, (const char *)bytes + done, length - done,
                             (off_t)(offset + done));
        if (put < 0)
            return fail_errno("write");
        done += (size_t)put;
    }
    return 0;
}

int sparse_copy(int from, int to)
{
    struct stat file;

    if (fstat(from, &file) < 0 || ftruncate(to, file.st_size) < 0)
        return fail_errno("write");
    return sparse_scan_file(from, sparse_write, &to);
}
