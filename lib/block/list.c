#include "block/list.h"

#include "base/text.h"
#include "base/text_file.h"
#include "base/wait.h"

#include <sys/mman.h>

enum { VERSION = 1, FILE_BYTES_MAX = 64 * MIB, TABLE_BYTES_MAX = 1024 * MIB };

/* Records follow it, and then the first place of each chain. A place counts bytes from here. */
struct block_list {
    uint32_t version, bytes, chains_at, chain_count;
};

struct record {
    uint32_t next;
    uint16_t kinds, flags;
    char text[]; /* the host, the pattern and the domains, each with its NUL */
};

struct draft {
    struct buf table, places;
};

static uint32_t hash_of(const char *host)
{
    uint32_t hash = 0x811c9dc5;

    for (; *host; host++)
        hash = (hash ^ (unsigned char)*host) * 0x01000193;
    return hash;
}

static void add_rule(void *context, const struct block_rule *rule)
{
    struct draft *draft = context;
    struct record head = {0, (uint16_t)rule->kinds, (uint16_t)rule->flags};
    const char *texts[] = {rule->host, rule->pattern, rule->domains};
    uint32_t place = (uint32_t)draft->table.length;

    buf_add(&draft->places, &place, sizeof place);
    buf_add(&draft->table, &head, sizeof head);
    for (size_t i = 0; i < COUNT(texts); i++)
        buf_add(&draft->table, texts[i], strlen(texts[i]) + 1);
    buf_add(&draft->table, "\0\0\0", -draft->table.length % sizeof place);
}

static int read_file(struct draft *draft, const char *path, struct strings *notes)
{
    __attribute__((cleanup(lines_free))) struct lines lines = {.ended = true};
    struct block_reader reader = {add_rule, draft};
    size_t counts[BLOCK_LINE_UNUSED + 1] = {0}, length;
    long first_unused = 0;

    if (file_read(AT_FDCWD, path, FILE_BYTES_MAX, &lines.raw) < 0)
        return -1;
    for (const char *text; (text = lines_peek(&lines, &length)); lines_drop(&lines)) {
        AUTO_FREE char *line = lines_trimmed(text, length);
        enum block_line outcome =
            memchr(text, 0, length) ? BLOCK_LINE_UNUSED : block_read_line(&reader, line);
        if (!counts[outcome]++ && outcome == BLOCK_LINE_UNUSED)
            first_unused = lines.number + 1;
    }
    size_t used = counts[BLOCK_LINE_USED], unused = counts[BLOCK_LINE_UNUSED];
    if (!used)
        return fail(ERROR_INPUT,
                    "%s has no rule that can be used; write one on each line, as in ads.example, "
                    "0.0.0.0 ads.example or ||ads.example^",
                    path);
    if (unused)
        strings_add(notes, xformat("%s: could not use %zu of its %zu rules, the first on line %ld; "
                                   "only rules for whole hosts, and their exceptions, are used",
                                   path, unused, used + unused, first_unused));
    return draft->table.length > TABLE_BYTES_MAX ? fail(ERROR_INPUT, "there are too many rules")
                                                 : 0;
}

static void link_chains(struct draft *draft)
{
    const uint32_t *places = (const uint32_t *)draft->places.data;
    uint32_t count = (uint32_t)(draft->places.length / sizeof *places), chain_count = count + 1;
    AUTO_FREE uint32_t *chains = xalloc(chain_count * sizeof *chains);
    struct block_list head = {VERSION, 0, (uint32_t)draft->table.length, chain_count};

    for (size_t i = 0; i < count; i++) {
        struct record *record = (struct record *)(draft->table.data + places[i]);
        uint32_t *chain = &chains[hash_of(record->text) % chain_count];
        record->next = *chain;
        *chain = places[i];
    }
    buf_add(&draft->table, chains, chain_count * sizeof *chains);
    head.bytes = (uint32_t)draft->table.length;
    memcpy(draft->table.data, &head, sizeof head);
}

static int seal(struct draft *draft)
{
    AUTO_CLOSE int fd = file_in_memory("fcvm-block-list", 0, false);

    link_chains(draft);
    if (fd < 0 || write_all(fd, draft->table.data, draft->table.length, NO_DEADLINE) < 0)
        return -1;
    if (fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0)
        return fail_errno("cannot seal the block list");
    return take_fd(&fd);
}

int block_list_compile(const struct strings *paths, struct strings *notes)
{
    struct draft draft = {0};
    int result = 0;

    buf_add(&draft.table, &(struct block_list){0}, sizeof(struct block_list));
    for (size_t i = 0; i < paths->count && result == 0; i++)
        result = read_file(&draft, paths->item[i], notes);
    if (result == 0)
        result = seal(&draft);
    buf_free(&draft.table);
    buf_free(&draft.places);
    return result;
}

struct block_list *block_list_map(int fd)
{
    struct block_list head = {0};

    if (pread(fd, &head, sizeof head, 0) != sizeof head || head.version != VERSION) {
        error_set(ERROR_SYSTEM, "the block list was read by another version of fcvm");
        return NULL;
    }
    struct block_list *list = mmap(NULL, head.bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    if (list == MAP_FAILED)
        error_set_errno("cannot map the block list");
    return list == MAP_FAILED ? NULL : list;
}

void block_list_free(struct block_list *list)
{
    if (list)
        munmap(list, list->bytes);
}

bool block_list_next(const struct block_list *list, const char *host, size_t *place,
                     struct block_rule *rule)
{
    const char *table = (const char *)list;
    const uint32_t *chains = (const uint32_t *)(table + list->chains_at);
    const struct record *record = (const struct record *)(table + *place);

    for (*place = *place ? record->next : chains[hash_of(host) % list->chain_count]; *place;
         *place = record->next) {
        record = (const struct record *)(table + *place);
        if (strcmp(record->text, host) != 0)
            continue;
        const char *pattern = strchr(record->text, 0) + 1;
        *rule = (struct block_rule){record->text, pattern, strchr(pattern, 0) + 1, record->kinds,
                                    record->flags};
        return true;
    }
    return false;
}
