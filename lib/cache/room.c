#include "cache/room.h"

#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/wait.h"

enum { LOCK_SECONDS = 1, DIGEST_LENGTH = 64, COUNT_LENGTH = 21 };

struct stored {
    char *path;
    double used;
    size_t size;
};

static int newest_first(const void *left, const void *right)
{
    double gap = ((const struct stored *)right)->used - ((const struct stored *)left)->used;
    return (gap > 0) - (gap < 0);
}

/* The folder that the user named may have had a "v1" of its own, which is not ours to empty. */
static bool is_scope(const char *name)
{
    return strspn(name, "0123456789abcdef") == DIGEST_LENGTH && !name[DIGEST_LENGTH];
}

/* The scope's own folder is counted with its index. */
static void list_scope(int top, const char *scope, struct buf *list)
{
    AUTO_STRINGS struct strings names = folder_names(top, scope);
    struct stat status;

    STRINGS_EACH (name, names) {
        AUTO_FREE char *path = xformat("%s/%s", scope, name);
        if (fstatat(top, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        struct stored stored = {
            TAKE(path), (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9,
            (size_t)status.st_size + ROOM_BLOCK + (strcmp(name, "index") ? 0 : ROOM_BLOCK)};
        buf_add(list, &stored, sizeof stored);
    }
}

/* Keeps the most recently used files that fit in `room`, and returns their size. */
static size_t shrink(int top, size_t room)
{
    AUTO_STRINGS struct strings scopes = folder_names(top, ".");
    AUTO_BUF struct buf list = {0};
    size_t seen = 0, kept = 0;

    STRINGS_EACH (scope, scopes)
        if (is_scope(scope))
            list_scope(top, scope, &list);
    struct stored *all = (struct stored *)list.data;
    size_t count = list.length / sizeof *all;
    if (count)
        qsort(all, count, sizeof *all, newest_first);
    for (size_t i = 0; i < count; i++) {
        if ((seen += all[i].size) > room)
            unlinkat(top, all[i].path, 0);
        else
            kept = seen;
        free(all[i].path);
    }
    STRINGS_EACH (scope, scopes)
        if (is_scope(scope))
            unlinkat(top, scope, AT_REMOVEDIR); /* if it is empty */
    return kept;
}

/* Returns the new count, or -1. One that was lost is taken to be past the limit. */
static long long add_to_count(int top, long long more, size_t limit)
{
    AUTO_CLOSE int fd = openat(top, "size", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    char text[COUNT_LENGTH + 1] = "";

    if (fd < 0)
        return errno == ENOENT ? 0 : fail_errno("cannot count its size");
    if (file_lock(fd, LOCK_EX, deadline_in(LOCK_SECONDS)) < 0)
        return -1;
    long long count =
        pread(fd, text, COUNT_LENGTH, 0) == COUNT_LENGTH ? strtoll(text, NULL, 10) : -1;
    count = (count < 0 || count > LLONG_MAX / 2 ? (long long)limit + 1 : count) + more;
    count = MAX(count, 0);
    return dprintf(fd, "%020lld\n", count) < 0 ? fail_errno("cannot count its size") : count;
}

int room_take(int top, size_t size, size_t limit)
{
    long long count = add_to_count(top, (long long)size, limit);

    /* One run makes room for all. The others do not wait for it, and go on adding to the count. */
    if (count <= (long long)limit || (flock(top, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK))
        return count < 0 ? -1 : 0;
    count = add_to_count(top, 0, limit);
    if (count > (long long)limit) {
        size_t kept = shrink(top, MIN(limit / 4 * 3, limit - size));
        count = add_to_count(top, (long long)(kept + size) - count, limit);
    }
    flock(top, LOCK_UN);
    return count < 0 ? -1 : 0;
}
