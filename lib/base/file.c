#include "base/file.h"

#include "base/text.h"
#include "base/wait.h"

#include <dirent.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

int fd_read_all(int fd, const char *name, size_t limit, struct buf *into)
{
    size_t start = into->length;
    ssize_t got;

    while ((got = buf_read(into, fd)) > 0)
        if (into->length - start > limit)
            return fail(ERROR_INPUT, "%s is larger than %zu bytes", name, limit);
    return got < 0 ? fail_errno("cannot read %s", name) : 0;
}

int file_read(int dir, const char *path, size_t limit, struct buf *into)
{
    AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? fail_errno("cannot read %s", path) : fd_read_all(fd, path, limit, into);
}

static int write_synced(int fd, const void *bytes, size_t length)
{
    return fd < 0 || write_all(fd, bytes, length, NO_DEADLINE) < 0 ? -1 : fdatasync(fd);
}

int file_replace(int dir, const char *path, const void *bytes, size_t length, mode_t mode)
{
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *tag = random_hex(6);
    AUTO_FREE char *draft = xformat("%.*s.fcvm-%s", slash ? (int)(slash - path + 1) : 0, path, tag);
    AUTO_CLOSE int fd = openat(dir, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

    if (write_synced(fd, bytes, length) == 0 && renameat(dir, draft, dir, path) == 0)
        return 0;
    error_set_errno("cannot write %s", path);
    unlinkat(dir, draft, 0);
    return -1;
}

int file_poke(const char *path, const char *format, ...)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    char text[256];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return fd < 0 || write(fd, text, strlen(text)) < 0 ? fail_errno("cannot set %s", path) : 0;
}

long long file_number(const char *path, const char *label, long long otherwise)
{
    AUTO_BUF struct buf text = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0 || buf_read(&text, fd) <= 0)
        return otherwise;
    char *at = strstr(text.data, label), *end;
    if (!at)
        return otherwise;
    at += strlen(label);
    long long number = strtoll(at, &end, 10);
    return end == at ? otherwise : number;
}

int file_in_memory(const char *name, size_t size, bool huge_pages)
{
    AUTO_CLOSE int fd =
        memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING | (huge_pages ? MFD_HUGETLB : 0));

    if (fd < 0 || ftruncate(fd, (off_t)size) < 0)
        return fail_errno("cannot make a file of %zu MiB in memory", size / MIB);
    return take_fd(&fd);
}

/* Opening a device can have effects, so the file is looked at before it is opened for reading. */
int file_open_beneath(int dir, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    AUTO_CLOSE int found = (int)syscall(SYS_openat2, dir, path, &how, sizeof how);
    struct stat status;

    if (found < 0 || fstat(found, &status) < 0)
        return -1;
    errno = EINVAL;
    how.flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    return S_ISREG(status.st_mode) ? (int)syscall(SYS_openat2, dir, path, &how, sizeof how) : -1;
}

int fd_reopen(int fd, int flags)
{
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);
    return open(path, flags | O_CLOEXEC);
}

bool fd_is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool file_is_abandoned(int dir, const char *name)
{
    enum { DAY = 24 * 3600 };
    struct stat status;

    if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || time(NULL) - status.st_mtime < DAY)
        return false;
    AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | O_CLOEXEC);
    return flock(fd, LOCK_EX | LOCK_NB) == 0;
}

static void interrupt(int signal)
{
    (void)signal;
}

/* flock(2) cannot be polled, so a timer aimed at this thread interrupts it. */
int file_lock(int fd, int kind, double deadline)
{
    if (flock(fd, kind | LOCK_NB) == 0)
        return 0;
    if (errno != EWOULDBLOCK)
        return fail_errno("cannot lock");

    long long at = (long long)deadline;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    struct itimerspec when = {.it_value = {at / 1000, at % 1000 * 1000000},
                              .it_interval = {0, 100000000}};
    timer_t timer;

    event._sigev_un._tid = gettid();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
        return fail_errno("cannot make a timer");
    timer_settime(timer, TIMER_ABSTIME, &when, NULL);
    int result = flock(fd, kind);
    timer_delete(timer);
    return result < 0 ? fail(ERROR_TIMEOUT, "another process holds the lock") : 0;
}

int make_folders(const char *path, mode_t mode)
{
    AUTO_FREE char *copy = xformat("%s/", path);

    for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(copy, mode) < 0 && errno != EEXIST)
            return fail_errno("cannot make the folder %s", copy);
        *slash = '/';
    }
    return 0;
}

int remove_tree(int dir, const char *path)
{
    if (unlinkat(dir, path, 0) == 0 || errno == ENOENT)
        return 0;
    AUTO_CLOSE int inner = openat(dir, path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_STRINGS struct strings names = folder_names(inner, ".");

    for (size_t i = 0; i < names.count; i++)
        if (remove_tree(inner, names.item[i]) < 0)
            return -1;
    return unlinkat(dir, path, AT_REMOVEDIR) < 0 ? fail_errno("cannot remove %s", path) : 0;
}

static int read_names(int dir, const char *path, struct strings *names)
{
    struct dirent **entries = NULL;
    int count = scandirat(dir, path, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            strings_add(names, xstrdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return count;
}

int folder_list(int dir, const char *path, struct strings *names)
{
    return read_names(dir, path, names) < 0 ? fail_errno("cannot read a folder") : 0;
}

struct strings folder_names(int dir, const char *path)
{
    struct strings names = {0};

    read_names(dir, path, &names);
    return names;
}
