#include "descriptor/baton.h"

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
    AUTO_NAMES struct names names = folder_names(run, ".");

    for (size_t i = 0; i < names.count; i++)
        if (starts_with(names.name[i], PREFIX) && file_is_abandoned(run, names.name[i]))
            unlinkat(run, names.name[i], 0);
}

void baton_begin(struct baton *baton, bool passing)
{
    struct stat out;

    *baton = (struct baton){.lock = -1};
    if (!passing || fstat(STDOUT_FILENO, &out) < 0 ||
        !(S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode)))
        return;
    AUTO_CLOSE int run = home_open("run");
    AUTO_FREE char *tag = random_hex(8);
    AUTO_FREE char *name = xformat(PREFIX "%s", tag);
    baton->lock = openat(run, name, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (flock(baton->lock, LOCK_EX | LOCK_NB) == 0)
        baton->name = TAKE(name);
}

void baton_take(struct baton *baton, cJSON *request)
{
    const char *name = json_string(request, KEY, "");
    bool known = !starts_with(name, PREFIX) || strchr(name, '/');

    for (size_t i = 0; i < baton->upstream.count; i++)
        known |= !strcmp(baton->upstream.name[i], name);
    if (!known && baton->upstream.count < UPSTREAM_MAX)
        names_add(&baton->upstream, xstrdup(name));
    json_remove(request, KEY);
}

void baton_pass(const struct baton *baton, cJSON *request)
{
    if (baton->name)
        json_set_string(request, KEY, baton->name);
}

int baton_check(const struct baton *baton)
{
    AUTO_CLOSE int run = baton->upstream.count ? home_open("run") : -1;
    int result = 0;

    for (size_t i = 0; i < baton->upstream.count; i++) {
        const char *name = baton->upstream.name[i];
        AUTO_CLOSE int fd = openat(run, name, O_RDONLY | O_CLOEXEC);

        /* One that still holds its lock is alive: a filter between us ended the input. */
        if (fd >= 0 && file_lock(fd, LOCK_SH, deadline_in(EXIT_SECONDS)) == 0 &&
            unlinkat(run, name, 0) == 0)
            result = fail("lost", "an earlier stage stopped part-way, so requests may be missing");
    }
    return result;
}

void baton_end(struct baton *baton, bool finished)
{
    AUTO_CLOSE int run = baton->name && finished ? home_open("run") : -1;

    if (run >= 0) {
        unlinkat(run, baton->name, 0);
        sweep(run);
    }
    close_fd(&baton->lock);
    free(baton->name);
    names_free(&baton->upstream);
}
