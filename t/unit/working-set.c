#include "tap.h"

#include "base/file.h"
#include "mem/working_set.h"

enum { PAGES = 4096 };

static unsigned char plan[PAGES];

/* A clone that reads pages below `read` and writes those below `written`. */
static void run_clone(struct working_set *set, size_t read, size_t written, bool exact)
{
    unsigned char seen[PAGES];

    working_set_plan(set, exact, plan);
    for (size_t page = 0; page < PAGES; page++)
        seen[page] = page < written ? SEEN_PRESENT | SEEN_PRIVATE | SEEN_WRITTEN
                                    : page < read || plan[page] >= PLAN_MAP;
    working_set_merge(set, plan, seen, exact);
}

static bool counts_are(const struct working_set *set, size_t touched, size_t written)
{
    size_t got_touched, got_written;

    working_set_count(set, &got_touched, &got_written);
    return got_touched == touched && got_written == written;
}

static void test_learning(struct working_set *set)
{
    run_clone(set, 2048, 100, false);
    ok(counts_are(set, 2048, 0), "one clone teaches what to map");
    working_set_plan(set, true, plan);
    ok(plan[1000] == PLAN_NOTHING && plan[50] != PLAN_NOTHING,
       "but copy mode trusts only what was surely used");
    run_clone(set, 2048, 100, false);
    ok(counts_are(set, 2048, 100), "two teach what to copy");
    run_clone(set, PAGES, PAGES, false);
    ok(counts_are(set, PAGES, 100), "one greedy clone does not make the next ones copy everything");
    for (int i = 0; i < 3 * HOLD_OUT_ROUNDS; i++)
        run_clone(set, 1000, 10, false);
    ok(counts_are(set, 1000, 10),
       "pages that are only ever mapped ahead age out, and used ones stay");
}

static void test_file(const struct working_set *set, int dir)
{
    AUTO_BUF struct buf file = {0};
    struct working_set other;
    bool safe = true;

    working_set_init(&other, PAGES, 4096);
    ok(working_set_load(&other, dir, "abc") == 0 && counts_are(&other, 0, 0),
       "no file is an empty set");
    working_set_save(set, dir, "abc");
    ok(working_set_load(&other, dir, "abd") < 0 && counts_are(&other, 0, 0),
       "another golden's is refused");
    ok(working_set_load(&other, dir, "abc") == 0 && !memcmp(other.heat, set->heat, PAGES),
       "its own loads whole");
    file_read(dir, "working-set", MIB, &file);
    ok(!strncmp(file.data, "fcvm-working-set 1 abc 4096 4096\n", 33), "it names its version");
    for (int i = 0; i < 100; i++) {
        char *byte = &file.data[pick(file.length)], before = *byte;
        *byte = (char)pick(256);
        file_replace(dir, "working-set", file.data, pick(2) ? file.length : pick(file.length),
                     0600);
        *byte = before;
        working_set_load(&other, dir, "abc");
        safe &= !memcmp(other.heat, set->heat, PAGES);
    }
    ok(safe, "no damage gets into a set");
    free(other.heat);
}

int main(void)
{
    char folder[] = "/tmp/fcvm-unit.XXXXXX";
    AUTO_CLOSE int dir = open(mkdtemp(folder), O_DIRECTORY);
    struct working_set set;

    working_set_init(&set, PAGES, 4096);
    test_learning(&set);
    test_file(&set, dir);
    free(set.heat);
    remove_tree(AT_FDCWD, folder);
    return tap_done();
}
