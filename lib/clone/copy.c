#include "clone/copy.h"

#include "base/file.h"
#include "base/text.h"
#include "clone/remote.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

/* Each entry is a letter for its kind, a path and a NUL. Folders come before what they hold. */
#define LIST                                                                                       \
    "[ -d \"$1\" ] || exit 0; cd \"$1\"; "                                                         \
    "find . -type d -exec printf 'd%s\\0' {} +; find . -type f -exec printf 'f%s\\0' {} +; "       \
    "find . ! -type d ! -type f -exec printf 'o%s\\0' {} +"

static char *place(const char *from, const char *to, bool to_is_folder)
{
    AUTO_FREE char *copy = xstrdup(from);
    return to_is_folder || ends_with(to, "/") ? xformat("%s/%s", to, basename(copy)) : xstrdup(to);
}

static int report_others(const struct strings *others)
{
    return others->count ? fail(ERROR_INPUT,
                                "%zu left out that are neither files nor folders, such as %.200s",
                                others->count, others->item[0])
                         : 0;
}

static int put_file(const char *id, const char *from, const char *to, bool executable)
{
    AUTO_CLOSE int file = open(from, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return fail_errno("cannot read %s", from);
    if (remote_put(remote_open(id), to, remote_from_fd, &file) < 0) {
        remote_discard(id, to);
        return -1;
    }
    return executable ? remote_script(remote_open(id), "chmod +x \"$1\"", to, NULL, NULL, NULL) : 0;
}

/* Only the path that the user named may be a link, or a pipe. */
static int put(const char *id, const char *from, const char *to, bool named, struct strings *others)
{
    AUTO_STRINGS struct strings names = {0};
    struct stat status;

    if (fstatat(AT_FDCWD, from, &status, named ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
        return fail_errno("cannot read %s", from);
    if (S_ISREG(status.st_mode) || (named && !S_ISDIR(status.st_mode)))
        return put_file(id, from, to, S_ISREG(status.st_mode) && status.st_mode & S_IXUSR);
    if (!S_ISDIR(status.st_mode)) {
        strings_add(others, xstrdup(from));
        return 0;
    }
    if (folder_list(AT_FDCWD, from, &names) < 0 ||
        remote_script(remote_open(id), "umask 022; mkdir -p \"$1\"", to, NULL, NULL, NULL) < 0)
        return -1;
    STRINGS_EACH (name, names) {
        AUTO_FREE char *source = xformat("%s/%s", from, name);
        AUTO_FREE char *target = xformat("%s/%s", to, name);
        if (put(id, source, target, false, others) < 0)
            return -1;
    }
    return 0;
}

int copy_in(const char *id, const char *from, const char *to)
{
    AUTO_STRINGS struct strings others = {0};
    AUTO_BUF struct buf answer = {0};

    if (remote_script(remote_open(id), "[ ! -d \"$1\" ] || echo yes", to, NULL, remote_to_buf,
                      &answer) < 0)
        return -1;
    AUTO_FREE char *target = place(from, to, answer.length);
    return put(id, from, target, true, &others) < 0 ? -1 : report_others(&others);
}

/* Into a terminal or a pipe it is written as it comes. A file is replaced only by a whole one. */
static int get_file(const char *id, const char *from, const char *to)
{
    AUTO_FREE char *tag = random_hex(4);
    const char *slash = strrchr(to, '/');
    AUTO_FREE char *draft = xformat("%.*s.fcvm.%s", slash ? (int)(slash + 1 - to) : 0, to, tag);
    struct stat status;
    bool direct = lstat(to, &status) == 0 && !S_ISREG(status.st_mode);
    AUTO_CLOSE int file = direct ? open(to, O_WRONLY | O_TRUNC | O_CLOEXEC)
                                 : open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int result = file < 0 ? fail_errno("cannot write %s", to)
                          : remote_get(remote_open(id), from, remote_to_fd, &file);

    if (result == 0 && !direct && rename(draft, to) < 0)
        result = fail_errno("cannot write %s", to);
    if (result < 0 && !direct)
        unlink(draft);
    return result;
}

static int get_entry(const char *id, const char *from, const char *to, const char *entry,
                     struct strings *others)
{
    const char *path = *entry ? entry + 1 : entry;
    AUTO_FREE char *slashed = xformat("%s/", path);

    if (!starts_with(slashed, "./") || strstr(slashed, "/../"))
        return fail(ERROR_PROTOCOL, "the guest named a file outside the folder");
    AUTO_FREE char *source = xformat("%s%s", from, path + 1);
    AUTO_FREE char *target = xformat("%s%s", to, path + 1);
    if (*entry == 'f')
        return get_file(id, source, target);
    if (*entry != 'd')
        strings_add(others, TAKE(source));
    else if (path[1] && mkdir(target, 0777) < 0)
        return fail_errno("cannot make %s", target);
    return 0;
}

int copy_out(const char *id, const char *from, const char *to)
{
    AUTO_STRINGS struct strings others = {0};
    AUTO_BUF struct buf list = {0};
    struct stat status;
    AUTO_FREE char *target = place(from, to, stat(to, &status) == 0 && S_ISDIR(status.st_mode));

    if (remote_script(remote_open(id), LIST, from, NULL, remote_to_buf, &list) < 0)
        return -1;
    if (!list.length)
        return get_file(id, from, target);
    if (mkdir(target, 0777) < 0)
        return fail_errno("cannot make the folder %s", target);
    for (size_t at = 0; at < list.length; at += strlen(list.data + at) + 1)
        if (get_entry(id, from, target, list.data + at, &others) < 0)
            return -1;
    return report_others(&others);
}
