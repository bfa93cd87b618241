#include "mem/store.h"

#include "base/file.h"
#include "mem/hugepages.h"

#include <sys/mman.h>
#include <sys/stat.h>

static void mark(struct store *store, size_t offset, size_t length)
{
    for (size_t page = offset / store->page_size; page * store->page_size < offset + length; page++)
        store->filled[page] = true;
}

/* Writing spares a fault and the clearing of each page; hugetlbfs and a sealed file forbid it. */
static int fill_by_writing(void *context, size_t offset, const void *bytes, size_t length)
{
    struct store *store = context;

    mark(store, offset, length);
    return sparse_write(&store->fd, offset, bytes, length);
}

static int fill_by_mapping(void *context, size_t offset, const void *bytes, size_t length)
{
    struct store *store = context;
    size_t start = offset - offset % store->page_size;

    /* This turns a shortage of pages into an error, where the copy would get a SIGBUS. */
    if (madvise(store->bytes + start, offset + length - start, MADV_POPULATE_WRITE) < 0 &&
        errno != EINVAL)
        return fail("memory", "out of memory for the golden's pages");
    memcpy(store->bytes + offset, bytes, length);
    mark(store, offset, length);
    return 0;
}

static int create(struct store *store, size_t size, size_t page_size, bool huge_file)
{
    if (!size || size % page_size)
        return fail("golden", "the memory's size is not a whole number of pages");
    AUTO_CLOSE int fd = file_in_memory("golden", size, huge_file);
    if (fd < 0)
        return -1;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
    if (bytes == MAP_FAILED)
        return fail_errno("cannot map the golden's memory");
    *store = (struct store){
        take_fd(&fd), bytes, size, page_size, size / page_size, xalloc(size / page_size)};
    return 0;
}

/* From here on, our own mapping is the only way to change it. */
static int seal(const struct store *store)
{
    if (fcntl(store->fd, F_ADD_SEALS,
              F_SEAL_FUTURE_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return fail_errno("cannot seal the golden's memory");
    return 0;
}

int store_load(struct store *store, int file, size_t page_size, bool huge_file)
{
    struct stat status;

    if (fstat(file, &status) < 0)
        return fail_errno("cannot read the golden's memory");
    if (create(store, (size_t)status.st_size, page_size, huge_file) < 0)
        return -1;
    if (sparse_scan_file(file, huge_file ? fill_by_mapping : fill_by_writing, store) == 0 &&
        seal(store) == 0)
        return mprotect(store->bytes, store->size, PROT_READ);
    munmap(store->bytes, store->size);
    close(store->fd);
    free(store->filled);
    *store = (struct store){0};
    return fail_context("cannot load the golden's memory");
}

int store_stream(struct store *store, struct pack *pack, size_t page_size, bool huge_file)
{
    if (create(store, pack->size, page_size, huge_file) < 0)
        return -1;
    store->pack = pack;
    store->arrived = xalloc(pack->count * sizeof *store->arrived);
    for (size_t i = 0; i < COUNT(store->fetching); i++)
        pthread_mutex_init(&store->fetching[i], NULL);
    return seal(store);
}

double store_resident_bytes(const struct store *store)
{
    struct stat status;
    return store->bytes && fstat(store->fd, &status) == 0 ? (double)status.st_blocks * 512 : 0;
}

static int fetch(struct store *store, size_t chunk)
{
    pthread_mutex_t *lock = &store->fetching[chunk % COUNT(store->fetching)];
    AUTO_BUF struct buf bytes = {0};
    int result = 0;

    pthread_mutex_lock(lock);
    if (!store->arrived[chunk]) {
        result = pack_fetch(store->pack, chunk, &bytes);
        if (result == 0)
            result =
                sparse_scan(bytes.data, bytes.length, chunk * PACK_CHUNK, fill_by_mapping, store);
        store->arrived[chunk] = result == 0;
    }
    pthread_mutex_unlock(lock);
    return result;
}

int store_need(struct store *store, size_t page, size_t count)
{
    size_t end = (page + count) * store->page_size;

    for (size_t chunk = page * store->page_size / PACK_CHUNK;
         store->pack && chunk * PACK_CHUNK < end; chunk++)
        if (!store->arrived[chunk] && fetch(store, chunk) < 0)
            return -1;
    return 0;
}
