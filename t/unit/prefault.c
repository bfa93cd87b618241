/* Prefault in file mode, with this process in the place of the VMM. */
#include "tap.h"

#include "mem/prefault.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { PAGES = 3000, PRESENT_BIT = 63, SHARED_BIT = 61 };

static struct shared_memory shared = {.pages = PAGES, .page_size = PAGE};
static unsigned char golden[(size_t)PAGES * PAGE];
static char *place; /* aligned, as a guest's memory is */

/* Copied pages are private, mapped ones are shared, and no other page is private. */
static bool follows_plan(const struct session *session, const unsigned char *memory)
{
    static uint64_t entries[PAGES];
    AUTO_CLOSE int pagemap = open("/proc/self/pagemap", O_RDONLY);
    double planned = 0;

    if (pread(pagemap, entries, sizeof entries, (off_t)((uintptr_t)memory / PAGE * 8)) < 0)
        return false;
    for (size_t page = 0; page < PAGES; page++) {
        bool present = entries[page] >> PRESENT_BIT & 1;
        bool private = present && !(entries[page] >> SHARED_BIT & 1);
        bool wanted = session->plan[page] >= PLAN_MAP;
        if (private != (session->plan[page] == PLAN_COPY) || (wanted && !present))
            return false;
        planned += wanted;
    }
    return session->counts.prefaulted == planned;
}

static bool any_plan_is_followed(void)
{
    unsigned char *memory =
        mmap(place, sizeof golden, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, shared.fd, 0);
    AUTO_JSON cJSON *regions = json_make("[{'base_host_virt_addr':%f,'offset':0,'size':%f}]",
                                         (double)(uintptr_t)memory, (double)sizeof golden);
    struct session session = {&shared, MEMORY_FILE, getpid(), -1, -1, -1};
    size_t longest = 1 + pick(40);

    if (session_begin(&session, regions) < 0)
        return false;
    for (size_t page = 0, run; page < PAGES; page += run) {
        run = 1 + pick(longest);
        run = MIN(run, PAGES - page);
        memset(session.plan + page, (int[]){0, PLAN_MAP, PLAN_COPY}[pick(3)], run);
    }
    prefault_copy_ahead(&session);
    prefault_map_ahead(&session, pick(PAGES));
    prefault_map_ahead(&session, PAGES);
    bool right = follows_plan(&session, memory) && !memcmp(memory, golden, sizeof golden);
    session_end(&session);
    return right;
}

int main(void)
{
    for (size_t i = 0; i < sizeof golden; i++)
        golden[i] = (unsigned char)(i % 251);
    place = mmap(NULL, sizeof golden + MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    place += MIB - (uintptr_t)place % MIB;
    shared.fd = memfd_create("memory", 0);
    ok(write(shared.fd, golden, sizeof golden) == sizeof golden, "the memory is made");
    for_all(20, any_plan_is_followed,
            "each page is copied or mapped as planned, and keeps its bytes");
    return tap_done();
}
