#include "base/disk_use.h"

#include "base/file.h"

#include <sys/stat.h>

struct disk_use disk_use_of(int dir, const char *path)
{
    struct stat status;

    if (fstatat(dir, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return (struct disk_use){0};
    double bytes = (double)status.st_blocks * 512;
    if (!S_ISDIR(status.st_mode))
        return status.st_nlink > 1 ? (struct disk_use){0, bytes} : (struct disk_use){bytes, 0};
    AUTO_CLOSE int folder = openat(dir, path, O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings names = folder_names(folder, ".");
    struct disk_use total = {bytes, 0};
    STRINGS_EACH (name, names) {
        struct disk_use part = disk_use_of(folder, name);
        total.own += part.own;
        total.shared += part.shared;
    }
    return total;
}

double remove_and_measure(int dir, const char *path)
{
    double before = disk_use_of(dir, path).own;

    remove_tree(dir, path);
    return before - disk_use_of(dir, path).own;
}
