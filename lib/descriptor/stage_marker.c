#include "descriptor/stage_marker.h"

#include "base/home.h"
#include "base/text.h"
#include "base/wait.h"

#include <sys/file.h>
#include <sys/stat.h>

#define KEY "fcvm_stage"
#define PREFIX "stage."

enum { UPSTREAM_MAX = 256, EXIT_SECONDS = 2 };

/* A killed filter's file stays when no filter follows to find it. */
static void sweep(int run)
{
    AUTO_STRINGS struct strings names = folder_names(run, ".");

    for (size_t i = 0; i < names.count; i++)
        if (starts_with(names.item[i], PREFIX) && file_is_abandoned(run, names.item[i]))
            unlinkat(run, names.item[i], 0);
}

void stage_marker_begin(struct stage_marker *marker, bool passing)
{
    struct stat out;

    *marker = (struct stage_marker){.lock = -1};
    if (!passing || fstat(STDOUT_FILENO, &out) < 0 ||
        !(S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode)))
        return;
    AUTO_CLOSE int run = home_open("run");
    AUTO_FREE char *tag = random_hex(8);
    AUTO_FREE char *name = xformat(PREFIX "%s", tag);
    marker->lock = openat(run, name, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (flock(marker->lock, LOCK_EX | LOCK_NB) == 0)
        marker->name = TAKE(name);
}

void stage_marker_take(struct stage_marker *marker, cJSON *request)
{
    const char *name = json_string(request, KEY, "");
    bool known = !starts_with(name, PREFIX) || strchr(name, '/');

    for (size_t i = 0; i < marker->upstream.count; i++)
        known |= !strcmp(marker->upstream.item[i], name);
    if (!known && marker->upstream.count < UPSTREAM_MAX)
        strings_add(&marker->upstream, xstrdup(name));
    json_remove(request, KEY);
}

void stage_marker_pass(const struct stage_marker *marker, cJSON *request)
{
    if (marker->name)
        json_set_string(request, KEY, marker->name);
}

int stage_marker_check(const struct stage_marker *marker)
{
    AUTO_CLOSE int run = marker->upstream.count ? home_open("run") : -1;
    int result = 0;

    for (size_t i = 0; i < marker->upstream.count; i++) {
        const char *name = marker->upstream.item[i];
        AUTO_CLOSE int fd = openat(run, name, O_RDONLY | O_CLOEXEC);

        /* A filter that still holds its lock is alive, and a later one cut the input short. */
        if (fd >= 0 && file_lock(fd, LOCK_SH, deadline_in(EXIT_SECONDS)) == 0 &&
            unlinkat(run, name, 0) == 0)
            result =
                fail(ERROR_LOST, "an earlier stage stopped part-way, so requests may be missing");
    }
    return result;
}

void stage_marker_end(struct stage_marker *marker, bool finished)
{
    AUTO_CLOSE int run = marker->name && finished ? home_open("run") : -1;

    if (run >= 0) {
        unlinkat(run, marker->name, 0);
        sweep(run);
    }
    close_fd(&marker->lock);
    free(marker->name);
    strings_free(&marker->upstream);
}
