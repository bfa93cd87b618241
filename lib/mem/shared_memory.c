#include "mem/shared_memory.h"

#include "base/file.h"
#include "mem/hugepages.h"

#include <sys/mman.h>
#include <sys/stat.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1 */
#endif

static void mark(struct shared_memory *shared, size_t offset, size_t length)
{
    for (size_t page = offset / shared->page_size; page * shared->page_size < offset + length;
         page++)
        shared->filled[page] = true;
}

/* Writing spares a fault and the clearing of each page; hugetlbfs and a sealed file forbid it. */
static int fill_by_writing(void *context, size_t offset, const void *bytes, size_t length)
{
    struct shared_memory *shared = context;

    mark(shared, offset, length);
    return sparse_write(&shared->fd, offset, bytes, length);
}

static int fill_by_mapping(void *context, size_t offset, const void *bytes, size_t length)
{
    struct shared_memory *shared = context;
    size_t start = offset - offset % shared->page_size;

    /* This turns a shortage of pages into an error, where the copy would get a SIGBUS. */
    if (madvise(shared->bytes + start, offset + length - start, MADV_POPULATE_WRITE) < 0 &&
        errno != EINVAL)
        return fail(ERROR_MEMORY, "out of memory for the golden's pages");
    memcpy(shared->bytes + offset, bytes, length);
    mark(shared, offset, length);
    return 0;
}

/* The kernel makes a 2 MiB page only behind a mapping that is aligned like the file. */
static void *map_aligned(int fd, size_t size)
{
    char *room = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (room == MAP_FAILED)
        return room;
    return mmap(room + -(uintptr_t)room % HUGE_PAGE, size, PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_NORESERVE | MAP_FIXED, fd, 0);
}

static int only_mark(void *shared, size_t offset, const void *bytes, size_t length)
{
    (void)bytes;
    mark(shared, offset, length);
    return 0;
}

static bool is_well_filled(const struct shared_memory *shared, size_t block)
{
    size_t filled = 0;

    for (size_t page = block / PAGE; page < (block + HUGE_PAGE) / PAGE; page++)
        filled += shared->filled[page];
    return filled >= HUGE_PAGE / PAGE * 3 / 4;
}

/*
 * Puts each well-filled block in a 2 MiB page, which a clone that only reads it maps with one fault
 * in place of 512. A write splits that clone's mapping, and copies 4 KiB as before. It needs no
 * pool or privilege, and where the kernel cannot do it, nothing is lost but time. Collapsing a
 * block that has only one page yet spares a copy of the rest.
 */
static void make_blocks(struct shared_memory *shared, int file)
{
    sparse_scan_file(file, only_mark, shared);
    for (size_t block = 0; block + HUGE_PAGE <= shared->size; block += HUGE_PAGE) {
        if (!is_well_filled(shared, block) || pwrite(shared->fd, "", 1, (off_t)block) != 1)
            continue;
        if (madvise(shared->bytes + block, HUGE_PAGE, MADV_COLLAPSE) < 0 && errno == EINVAL)
            return;
    }
}

static int check_size(size_t size, size_t page_size)
{
    return size && size % page_size == 0
               ? 0
               : fail(ERROR_GOLDEN, "the memory's size is not a whole number of pages");
}

/* Looking for zeros would read the whole file. They were left out when it was written. */
int shared_memory_map(struct shared_memory *shared, int file, size_t page_size)
{
    size_t size = (size_t)MAX(lseek(file, 0, SEEK_END), 0);

    if (check_size(size, page_size) < 0)
        return -1;
    AUTO_CLOSE int fd = fcntl(file, F_DUPFD_CLOEXEC, 0);
    void *bytes = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return fail_errno("cannot map the golden's memory");
    *shared = (struct shared_memory){
        take_fd(&fd), true, bytes, size, page_size, size / page_size, xalloc(size / page_size)};
    for (off_t start, end = 0; (start = lseek(file, end, SEEK_DATA)) >= 0;) {
        end = lseek(file, start, SEEK_HOLE);
        mark(shared, (size_t)start, (size_t)(end - start));
    }
    if (errno != ENXIO)
        mark(shared, 0, size); /* it cannot say where its holes are */
    return 0;
}

static int create(struct shared_memory *shared, size_t size, size_t page_size, bool huge_file)
{
    AUTO_CLOSE int fd =
        check_size(size, page_size) < 0 ? -1 : file_in_memory("golden", size, huge_file);
    if (fd < 0)
        return -1;
    void *bytes = map_aligned(fd, size);
    if (bytes == MAP_FAILED)
        return fail_errno("cannot map the golden's memory");
    *shared = (struct shared_memory){
        take_fd(&fd), false, bytes, size, page_size, size / page_size, xalloc(size / page_size)};
    return 0;
}

/* From here on, our own mapping is the only way to change it. */
static int seal(const struct shared_memory *shared)
{
    if (fcntl(shared->fd, F_ADD_SEALS,
              F_SEAL_FUTURE_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return fail_errno("cannot seal the golden's memory");
    return 0;
}

int shared_memory_load(struct shared_memory *shared, int file, size_t page_size, bool huge_file)
{
    struct stat status;

    if (fstat(file, &status) < 0)
        return fail_errno("cannot read the golden's memory");
    if (create(shared, (size_t)status.st_size, page_size, huge_file) < 0)
        return -1;
    if (page_size == PAGE)
        make_blocks(shared, file);
    if (sparse_scan_file(file, huge_file ? fill_by_mapping : fill_by_writing, shared) == 0 &&
        seal(shared) == 0)
        return mprotect(shared->bytes, shared->size, PROT_READ);
    munmap(shared->bytes, shared->size);
    close(shared->fd);
    free(shared->filled);
    *shared = (struct shared_memory){0};
    return fail_context("cannot load the golden's memory");
}

int shared_memory_stream(struct shared_memory *shared, struct pack *pack, size_t page_size,
                         bool huge_file)
{
    if (create(shared, pack->size, page_size, huge_file) < 0)
        return -1;
    shared->pack = pack;
    shared->arrived = xalloc(pack->count * sizeof *shared->arrived);
    for (size_t i = 0; i < COUNT(shared->fetching); i++)
        pthread_mutex_init(&shared->fetching[i], NULL);
    return seal(shared);
}

double shared_memory_resident_bytes(const struct shared_memory *shared)
{
    struct stat status;
    return fstat(shared->fd, &status) == 0 ? (double)status.st_blocks * 512 : 0;
}

static int fetch(struct shared_memory *shared, size_t chunk)
{
    pthread_mutex_t *lock = &shared->fetching[chunk % COUNT(shared->fetching)];
    AUTO_BUF struct buf bytes = {0};
    int result = 0;

    pthread_mutex_lock(lock);
    if (!shared->arrived[chunk]) {
        result = pack_fetch(shared->pack, chunk, &bytes);
        if (result == 0)
            result =
                sparse_scan(bytes.data, bytes.length, chunk * PACK_CHUNK, fill_by_mapping, shared);
        shared->arrived[chunk] = result == 0;
    }
    pthread_mutex_unlock(lock);
    return result;
}

int shared_memory_need(struct shared_memory *shared, size_t page, size_t count)
{
    size_t end = (page + count) * shared->page_size;

    for (size_t chunk = page * shared->page_size / PACK_CHUNK;
         shared->pack && chunk * PACK_CHUNK < end; chunk++)
        if (!shared->arrived[chunk] && fetch(shared, chunk) < 0)
            return -1;
    return 0;
}
