#include "cli/skip_done.h"

#include "base/digest.h"
#include "cli/cli.h"
#include "descriptor/descriptor.h"
#include "descriptor/results.h"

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

static void note(void *context, const cJSON *line)
{
    struct skip_done *done = context;

    if (json_get(line, "shot") && !cJSON_IsObject(json_get(line, "error")) &&
        !descriptor_is_unfinished(line)) {
        char *digest = digest_of(line), **held = tsearch(digest, &done->digests, compare);
        if (!held || *held != digest)
            free(digest);
    }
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
    return results_read(path, note, done, skip_done_warn_of_cut);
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
