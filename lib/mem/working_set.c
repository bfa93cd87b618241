#include "mem/working_set.h"

#include "base/file.h"
#include "base/text.h"

#include <zlib.h>

#define FILE_NAME "working-set"

/* A page's byte, as stored: touch heat in bits 0-1, EXACT, and write heat in bits 4-7. */
enum { TOUCH_MAX = 3, EXACT = 4, WRITE_SHIFT = 4, WRITE_MAX = 15 };

/* A copy made ahead is private memory whether it is needed or not, so most clones must want it. */
enum { WRITE_GAIN = 3, WRITE_LOSS = 4, WRITE_HOT = 6 };

/* Held-out blocks are wider than the kernel's batches, which would blur single pages. */
enum { HOLD_OUT_BYTES = 256 * KIB };

void working_set_init(struct working_set *set, size_t pages, size_t page_size)
{
    *set = (struct working_set){xalloc(pages), pages, page_size, 0};
    random_bytes(&set->round, sizeof set->round);
}

static bool write_hot(unsigned char heat)
{
    return heat >> WRITE_SHIFT >= WRITE_HOT;
}

void working_set_plan(struct working_set *set, bool exact, unsigned char *plan)
{
    size_t block = MAX(HOLD_OUT_BYTES / set->page_size, 1);
    unsigned round = set->round++ % HOLD_OUT_ROUNDS;

    for (size_t page = 0; page < set->pages; page++) {
        unsigned char heat = set->heat[page];
        if (write_hot(heat))
            plan[page] = PLAN_COPY;
        else if (!(heat & TOUCH_MAX) || (exact && !(heat & EXACT)))
            plan[page] = PLAN_NOTHING;
        else
            plan[page] = page / block % HOLD_OUT_ROUNDS == round ? PLAN_HELD_OUT : PLAN_MAP;
    }
}

void working_set_merge(struct working_set *set, const unsigned char *plan,
                       const unsigned char *seen, bool exact)
{
    for (size_t page = 0; page < set->pages; page++) {
        int touch = set->heat[page] & TOUCH_MAX, flags = set->heat[page] & EXACT;
        int write = set->heat[page] >> WRITE_SHIFT;
        bool written = seen[page] & SEEN_WRITTEN;

        if (written || (plan[page] < PLAN_MAP && seen[page] & SEEN_PRESENT)) {
            touch = MIN(touch + 1, TOUCH_MAX);
            flags |= exact || written ? EXACT : 0;
        } else if (plan[page] == PLAN_HELD_OUT && touch) {
            touch--;
        }
        write = written ? MIN(write + WRITE_GAIN, WRITE_MAX) : MAX(write - WRITE_LOSS, 0);
        set->heat[page] = (unsigned char)(write << WRITE_SHIFT | (touch ? flags | touch : 0));
    }
}

void working_set_count(const struct working_set *set, size_t *touched, size_t *written)
{
    *touched = *written = 0;
    for (size_t page = 0; page < set->pages; page++) {
        *touched += (set->heat[page] & TOUCH_MAX) != 0;
        *written += write_hot(set->heat[page]);
    }
}

/* The file is this line, with its version, and then the pages' bytes as one zlib stream. */
static char *heading(const struct working_set *set, const char *hash)
{
    return xformat("fcvm-working-set 1 %s %zu %zu\n", hash, set->page_size, set->pages);
}

int working_set_load(struct working_set *set, int dir, const char *hash)
{
    AUTO_FREE char *expected = heading(set, hash);
    AUTO_FREE unsigned char *heat = xalloc(set->pages);
    AUTO_BUF struct buf file = {0};
    uLongf length = set->pages;

    if (faccessat(dir, FILE_NAME, F_OK, 0) < 0)
        return 0;
    if (file_read(dir, FILE_NAME, 2 * set->pages + KIB, &file) < 0)
        return -1;
    if (!starts_with(file.data, expected))
        return fail(ERROR_GOLDEN, "it is damaged, or of another golden or version");
    buf_drop(&file, strlen(expected));
    if (uncompress(heat, &length, (Bytef *)file.data, file.length) != Z_OK || length != set->pages)
        return fail(ERROR_GOLDEN, "it is damaged");
    memcpy(set->heat, heat, set->pages);
    return 0;
}

int working_set_save(const struct working_set *set, int dir, const char *hash)
{
    AUTO_FREE char *line = heading(set, hash);
    size_t start = strlen(line);
    uLongf length = compressBound(set->pages);

    line = xrealloc(line, start + length);
    if (compress2((Bytef *)line + start, &length, set->heat, set->pages, Z_BEST_SPEED) != Z_OK)
        abort();
    return file_replace(dir, FILE_NAME, line, start + length, 0600);
}
