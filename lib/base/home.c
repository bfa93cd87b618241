#include "base/home.h"

#include "base/file.h"

#include <sys/stat.h>

static char *home_root(void)
{
    const char *own = getenv("FCVM_HOME"), *data = getenv("XDG_DATA_HOME"), *user = getenv("HOME");

    if (own && *own)
        return xstrdup(own);
    if (data && *data == '/')
        return xformat("%s/fcvm", data);
    return user && *user ? xformat("%s/.local/share/fcvm", user) : NULL;
}

/* Goldens and sockets are guarded by their folder, so it must be ours alone. */
static int make_private(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 && (make_folders(path, 0700) < 0 || stat(path, &status) < 0))
        return fail(ERROR_UNSUPPORTED, "%s; set FCVM_HOME to a folder you can write",
                    error_message());
    if (status.st_uid != geteuid())
        return fail(ERROR_UNSUPPORTED,
                    "%s belongs to another user; set FCVM_HOME to your own folder", path);
    if (status.st_mode & 077 && chmod(path, 0700) < 0)
        return fail_errno("cannot make %s private", path);
    return 0;
}

char *home_path(const char *folder)
{
    AUTO_FREE char *root = home_root();

    if (!root) {
        error_set(ERROR_UNSUPPORTED, "HOME is not set; set it, or FCVM_HOME");
        return NULL;
    }
    AUTO_FREE char *path = xformat("%s/%s", root, folder);
    if (make_private(path) < 0)
        return NULL;
    char *absolute = realpath(path, NULL);
    if (!absolute)
        error_set_errno("cannot find %s", path);
    return absolute;
}

int home_open(const char *folder)
{
    AUTO_FREE char *path = home_path(folder);

    if (!path)
        return -1;
    int fd = open(path, O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}
