#include "lease/share.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

char *share_of_owner(const char *share, const char *owner)
{
    return share && owner ? xformat("%s/%s", share[1] ? share : "", owner) : xstrdup_or_null(share);
}

/* `path` relative to the shared folder, which the caller frees; NULL if it is not inside. */
static char *relative_path(const char *share, const char *path)
{
    AUTO_FREE char *real = share && *path == '/' ? realpath(path, NULL) : NULL;
    AUTO_FREE char *slashed = real ? xformat("%s/", real) : NULL;
    size_t length = share && share[1] ? strlen(share) : 0;

    return slashed && !strncmp(slashed, share, length) && slashed[length] == '/'
               ? xformat(".%s", real + length)
               : NULL;
}

bool share_holds(const char *share, const char *path)
{
    AUTO_FREE char *relative = relative_path(share, path);
    return relative;
}

static int refuse(const char *share, const char *path)
{
    return share ? fail(ERROR_DENIED, "%.200s is not in the folder of fc-clone serve --share", path)
                 : fail(ERROR_DENIED,
                        "%.200s is not shared; that takes fc-clone serve --share, and a client on "
                        "the same host",
                        path);
}

/* A link may be put in place after the path was resolved, so the kernel checks it again. */
int share_open_file(const char *share, const char *path)
{
    AUTO_FREE char *relative = relative_path(share, path);

    if (!relative)
        return refuse(share, path);
    AUTO_CLOSE int top = open(share, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    int fd = top < 0 ? -1 : file_open_beneath(top, relative);
    if (fd < 0 && errno == EINVAL)
        return fail(ERROR_INPUT, "%.200s is not a regular file", path);
    return fd < 0 ? fail_errno("cannot read %.200s", path) : fd;
}

int share_open_folder(const char *share, const char *path)
{
    struct open_how how = {.flags = O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    AUTO_FREE char *relative = relative_path(share, path);
    AUTO_FREE char *parent = xstrdup(path);
    AUTO_CLOSE int above = -1;

    while (*parent && ends_with(parent, "/"))
        parent[strlen(parent) - 1] = '\0';
    char *name = strrchr(parent, '/');
    if (relative) {
        above = open(share, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    } else if (share && name && strlen(path) < PATH_MAX && access(path, F_OK) < 0) {
        *name++ = '\0';
        if ((above = share_open_folder(share, parent)) < 0)
            return error_code() == ERROR_DENIED ? refuse(share, path) : -1;
        if (mkdirat(above, name, 0777) < 0)
            return fail_errno("cannot make %.200s", path);
    } else {
        return refuse(share, path);
    }
    int fd = above < 0 ? -1 : (int)syscall(SYS_openat2, above, relative ?: name, &how, sizeof how);
    return fd < 0 ? fail_errno("cannot open %.200s", path) : fd;
}
