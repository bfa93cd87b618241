#include "descriptor/source.h"

#include "descriptor/descriptor.h"

#include <sys/stat.h>

const struct option_spec source_options[] = {
    {"urls", 0, OPTION_TEXT, "FILE", "read http(s) URLs, and nothing else, from FILE or -"},
    {"retry", 0, OPTION_FLAG, NULL, "the input is a results file: run its failed lines afresh"},
    {0}};

/* Results may be appended to the very file that is being retried. */
static off_t bytes_left(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
               ? status.st_size - lseek(fd, 0, SEEK_CUR)
               : -1;
}

int source_open(struct source *source, const cJSON *options, const struct names *operands)
{
    const char *path = json_string(options, "urls", NULL);

    *source = (struct source){.fd = -1, .retry = json_true(options, "retry")};
    source->input.urls_only = path;
    if (path && (operands->count || source->retry))
        return fail("usage", "--urls cannot be used with operands or --retry");
    if (source->retry && operands->count > 1)
        return fail("usage", "--retry takes one results file");
    if (source->retry && operands->count)
        path = operands->name[0];

    if (!path && operands->count)
        source->operands = operands;
    else if (!path && isatty(STDIN_FILENO))
        return fail("usage", "no input: give a URL or a file, or pipe requests in");
    else if (!path || !strcmp(path, "-"))
        source->fd = STDIN_FILENO;
    else if ((source->fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return fail("usage", "cannot read %s: %s", path, strerror(errno));
    source->left = source->retry ? bytes_left(source->fd) : -1;
    return 0;
}

int source_read(struct source *source)
{
    char bytes[64 * KIB];
    ssize_t got = read(source->fd, bytes, MIN(sizeof bytes, (size_t)source->left));

    if (got < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : fail_errno("cannot read the input");
    lines_feed(&source->input.lines, bytes, (size_t)got);
    source->left -= source->left > 0 ? got : 0;
    if (got == 0) {
        source->input.lines.ended = true;
        close_fd(&source->fd);
    }
    return 0;
}

static int check(cJSON *request)
{
    const char *given = json_string(request, "url", NULL);

    if (json_number(request, "v", 0) != DESCRIPTOR_VERSION)
        return fail("input", "this fcvm reads descriptors of version %d only", DESCRIPTOR_VERSION);
    if (!given)
        return fail("input", "a request needs a \"url\"");
    AUTO_FREE char *url = descriptor_any_url(given);
    if (!url)
        return -1;
    json_set_string(request, "url", url);
    return 0;
}

/* Makes a failed line a request again. One that never had a URL keeps its error. */
static void reset(cJSON *request)
{
    static const char *const results[] = {"error",  "clone", "shot",
                                          "timing", "usage", "fcvm_stage"};

    for (size_t i = 0; i < COUNT(results) && json_string(request, "url", NULL); i++)
        json_remove(request, results[i]);
}

static cJSON *next_given(struct source *source)
{
    if (source->operands)
        return source->next_operand < source->operands->count
                   ? json_make("{'url':%s}", source->operands->name[source->next_operand++])
                   : NULL;
    for (cJSON *given; (given = input_next(&source->input)); cJSON_Delete(given)) {
        if (cJSON_IsNull(json_get(given, "error")))
            json_remove(given, "error");
        bool is_result = json_get(given, "v") || json_get(given, "seq") || json_get(given, "shot");
        bool skipped = json_true(given, SOURCE_IDLE) ||
                       (source->retry && is_result && !json_get(given, "error"));
        source->skipped += skipped;
        if (skipped)
            continue;
        if (source->retry)
            reset(given);
        return given;
    }
    return NULL;
}

cJSON *source_next(struct source *source)
{
    AUTO_JSON cJSON *given = next_given(source);

    if (!given)
        return NULL;
    cJSON *request = json_make("{'v':%d,'seq':%f}", DESCRIPTOR_VERSION, ++source->count);
    json_merge(request, given);
    if (json_get(request, "error") || check(request) == 0)
        return request;
    if (source->operands) {
        error_prefix("operand %zu", source->next_operand);
    } else {
        error_prefix("line %ld", source->input.line);
        json_set_number(request, "line", (double)source->input.line);
    }
    descriptor_fail(request, "input");
    return request;
}

void source_close(struct source *source)
{
    close_fd(&source->fd);
    input_free(&source->input);
}
