#include "golden/store.h"

#include "base/disk_use.h"
#include "base/home.h"
#include "base/text.h"
#include "base/wait.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

enum { LOCK_SECONDS = 300 };

int golden_list(struct strings *names)
{
    AUTO_CLOSE int links = home_open("goldens");
    AUTO_STRINGS struct strings all = {0};

    if (links < 0 || folder_list(links, ".", &all) < 0)
        return -1;
    STRINGS_EACH (name, all)
        if (*name != '.')
            strings_add(names, xstrdup(name));
    return 0;
}

bool golden_exists(const char *name)
{
    AUTO_CLOSE int links = golden_check_name(name) < 0 ? -1 : home_open("goldens");
    return links >= 0 && faccessat(links, name, F_OK, 0) == 0;
}

static int lock_store(void)
{
    AUTO_CLOSE int store = home_open("store");
    return store < 0 || file_lock(store, LOCK_EX, deadline_in(LOCK_SECONDS)) < 0 ? -1
                                                                                 : take_fd(&store);
}

int golden_draft(struct golden *draft, const char *name)
{
    AUTO_CLOSE int store = golden_check_name(name) < 0 ? -1 : lock_store();
    AUTO_FREE char *parent = store < 0 ? NULL : home_path("store");
    AUTO_FREE char *tag = random_hex(6);

    if (!parent)
        return -1;
    *draft = (struct golden){xstrdup(name), xformat("%s/%s.%s", parent, name, tag), -1};
    if (mkdir(draft->folder, 0700) < 0 ||
        (draft->dir = open(draft->folder, O_DIRECTORY | O_CLOEXEC)) < 0 ||
        flock(draft->dir, LOCK_SH | LOCK_NB) < 0)
        return fail_errno("cannot make %s", draft->folder);
    return 0;
}

int golden_publish(const struct golden *draft)
{
    AUTO_CLOSE int store = lock_store();
    AUTO_CLOSE int links = store < 0 ? -1 : home_open("goldens");
    AUTO_FREE char *target = xformat("../store%s", strrchr(draft->folder, '/'));

    if (links < 0)
        return -1;
    unlinkat(links, ".next", 0);
    if (fsync(store) < 0 || symlinkat(target, links, ".next") < 0 ||
        renameat(links, ".next", links, draft->name) < 0 || fsync(links) < 0)
        return fail_errno("cannot publish golden \"%s\"", draft->name);
    return 0;
}

int golden_remove(const char *name)
{
    AUTO_CLOSE int links = golden_check_name(name) < 0 ? -1 : home_open("goldens");
    AUTO_FREE char *folder = links < 0 ? NULL : home_path("goldens");

    if (!folder)
        return -1;
    if (unlinkat(links, name, 0) < 0)
        return errno == ENOENT ? fail(ERROR_INPUT, "there is no golden \"%s\" in %s", name, folder)
                               : fail_errno("cannot remove golden \"%s\"", name);
    return 0;
}

static bool is_linked(int links, const struct strings *names, const struct stat *folder)
{
    struct stat target;

    for (size_t i = 0; i < names->count; i++)
        if (fstatat(links, names->item[i], &target, 0) == 0 && target.st_ino == folder->st_ino)
            return true;
    return false;
}

static double collect_chunks(int store, const struct buf *wanted)
{
    AUTO_CLOSE int cache = openat(store, "../chunks", O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings chunks = folder_names(cache, ".");
    double freed = 0;

    for (size_t i = 0; i < chunks.count; i++)
        if (!strstr(buf_text(wanted), chunks.item[i]))
            freed += remove_and_measure(cache, chunks.item[i]);
    return freed;
}

struct garbage golden_collect(void)
{
    struct garbage garbage = {0};
    struct error before = error_save();
    AUTO_CLOSE int store = lock_store();
    AUTO_CLOSE int links = home_open("goldens");
    AUTO_STRINGS struct strings names = {0};
    AUTO_STRINGS struct strings folders =
        links < 0 || golden_list(&names) < 0 ? (struct strings){0} : folder_names(store, ".");
    AUTO_BUF struct buf remotes = {0};

    for (size_t i = 0; i < folders.count; i++) {
        AUTO_CLOSE int dir = openat(store, folders.item[i], O_DIRECTORY | O_CLOEXEC);
        struct stat folder;
        if (fstat(dir, &folder) == 0 && !is_linked(links, &names, &folder) &&
            flock(dir, LOCK_EX | LOCK_NB) == 0)
            garbage.goldens += remove_and_measure(store, folders.item[i]);
        else
            file_read(dir, GOLDEN_REMOTE, 16 * MIB, &remotes);
    }
    garbage.chunks = collect_chunks(store, &remotes);
    error_restore(&before);
    return garbage;
}
