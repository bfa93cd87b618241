#include "cli/skip_done.h"

#include "base/digest.h"
#include "cli/cli.h"
#include "descriptor/descriptor.h"
#include "descriptor/input.h"

#include <search.h>

static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

static char *digest_of(const cJSON *request)
{
    AUTO_FREE char *identity = descriptor_identity(request);
    return digest_text(identity);
}

/* Returns whether the line is a descriptor at all. */
static bool note(struct skip_done *done, const cJSON *line)
{
    if (json_get(line, "shot") && !cJSON_IsObject(json_get(line, "error"))) {
        char *digest = digest_of(line), **held = tsearch(digest, &done->digests, compare);
        if (!held || *held != digest)
            free(digest);
    }
    return json_get(line, "v") || json_get(line, "shot");
}

void skip_done_warn_of_cut(long line)
{
    cli_warn(
        "line %ld of the results was cut short, and is skipped; --skip-done with the whole list "
        "runs its request again",
        line);
}

int skip_done_load(struct skip_done *done, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct input input = {.on_cut = skip_done_warn_of_cut};
    size_t results = 0, requests = 0;
    ssize_t got = fd < 0 ? -1 : 1;

    if (fd < 0 && errno == ENOENT)
        return 0;
    while (got > 0) {
        got = buf_read(&input.lines.raw, fd);
        input.lines.ended = got == 0;
        for (cJSON *line; got >= 0 && (line = input_next(&input)); cJSON_Delete(line)) {
            results += note(done, line);
            requests += json_string(line, "url", NULL) != NULL;
        }
    }
    input_free(&input);
    if (got < 0)
        return fail(ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
    return requests && !results ? fail(ERROR_USAGE, "%s is not a file of results", path) : 0;
}

bool skip_done_has(const struct skip_done *done, const cJSON *request)
{
    AUTO_FREE char *digest = done->digests ? digest_of(request) : NULL;
    return digest && tfind(digest, &done->digests, compare);
}

void skip_done_free(struct skip_done *done)
{
    tdestroy(TAKE(done->digests), free);
}
