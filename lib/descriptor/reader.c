#include "descriptor/reader.h"

#include "base/gzip.h"
#include "descriptor/descriptor.h"

#include <sys/stat.h>

enum { UNPACKED_MAX = 256 * MIB };

const struct option_spec reader_options[] = {
    {"urls", 0, OPTION_TEXT, "FILE", "read only http(s) URLs from a list or a sitemap, or from -"},
    {"retry", 0, OPTION_FLAG, NULL, "the input is a results file: run its failed lines afresh"},
    {"follow", 0, OPTION_TEXT, "RESULTS", "crawl: give the links in this file that it lacks"},
    {"depth", 0, OPTION_INTEGER, "N", "follow at most N links from a start", 0, 1e9},
    {"scope", 0, OPTION_LIST, "PREFIX", "follow URLs that begin so (default: each start's origin)"},
    {"ignore-robots", 0, OPTION_FLAG, NULL, "follow without asking robots.txt"},
    {0}};

/* Results may be appended to the very file that is being retried. */
static off_t bytes_left(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
               ? status.st_size - lseek(fd, 0, SEEK_CUR)
               : -1;
}

int reader_open(struct reader *reader, const cJSON *options, const struct strings *operands)
{
    const char *path = json_string(options, "urls", NULL);

    *reader = (struct reader){.fd = -1, .retry = json_true(options, "retry")};
    reader->input.urls_only = path;
    if (path && (operands->count || reader->retry))
        return fail(ERROR_USAGE, "--urls cannot be used with operands or --retry");
    if (reader->retry && operands->count > 1)
        return fail(ERROR_USAGE, "--retry takes one results file");
    if (reader->retry && operands->count)
        path = operands->item[0];

    if (!path && operands->count)
        reader->operands = operands;
    else if (!path && isatty(STDIN_FILENO))
        return json_get(options, "follow")
                   ? 0
                   : fail(ERROR_USAGE, "no input: give a URL or a file, or pipe requests in");
    else if (!path || !strcmp(path, "-"))
        reader->fd = STDIN_FILENO;
    else if ((reader->fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return fail(ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
    reader->left = reader->retry ? bytes_left(reader->fd) : -1;
    return 0;
}

static int feed(struct reader *reader, const char *bytes, size_t length)
{
    struct buf *packed = &reader->packed;
    bool first = !reader->begun;

    reader->begun = true;
    if (!packed->length && !(first && reader->input.urls_only && gzip_starts(bytes, length))) {
        lines_feed(&reader->input.lines, bytes, length);
        return 0;
    }
    buf_add(packed, bytes, length);
    if (packed->length > UNPACKED_MAX)
        return fail(ERROR_INPUT, "--urls: it holds more than %zu MiB; split it",
                    UNPACKED_MAX / MIB);
    if (length)
        return 0;
    AUTO_BUF struct buf text = {0};
    if (gzip_unpack(packed, UNPACKED_MAX, &text) < 0)
        return fail_context("--urls");
    lines_feed(&reader->input.lines, text.data, text.length);
    return 0;
}

int reader_read(struct reader *reader)
{
    char bytes[64 * KIB];
    ssize_t got = read(reader->fd, bytes, MIN(sizeof bytes, (size_t)reader->left));

    if (got < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : fail_errno("cannot read the input");
    if (feed(reader, bytes, (size_t)got) < 0)
        return -1;
    reader->left -= reader->left > 0 ? got : 0;
    if (got == 0) {
        reader->input.lines.ended = true;
        close_fd(&reader->fd);
    }
    return 0;
}

static int check(cJSON *request)
{
    const char *given = json_string(request, "url", NULL);

    if (json_number(request, "v", 0) != DESCRIPTOR_VERSION)
        return fail(ERROR_INPUT, "this fcvm reads descriptors of version %d only",
                    DESCRIPTOR_VERSION);
    if (!given)
        return fail(ERROR_INPUT, "a request needs a \"url\"");
    AUTO_FREE char *url = descriptor_any_url(given);
    if (!url)
        return -1;
    json_set_string(request, "url", url);
    return 0;
}

/* Makes a failed line a request again. One that never had a URL keeps its error. */
static void reset(cJSON *request)
{
    static const char *const results[] = {"error", "clone", "timing", "fcvm_stage"};

    if (!json_string(request, "url", NULL))
        return;
    for (size_t i = 0; i < COUNT(results); i++)
        json_remove(request, results[i]);
    descriptor_forget_result(request);
}

static cJSON *next_given(struct reader *reader)
{
    if (reader->operands)
        return reader->next_operand < reader->operands->count
                   ? json_make("{'url':%s}", reader->operands->item[reader->next_operand++])
                   : NULL;
    for (cJSON *given; (given = input_next(&reader->input)); cJSON_Delete(given)) {
        if (cJSON_IsNull(json_get(given, "error")))
            json_remove(given, "error");
        bool is_result = json_get(given, "v") || json_get(given, "seq") || json_get(given, "shot");
        bool skipped = json_true(given, READER_IDLE) ||
                       (reader->retry && is_result && !json_get(given, "error"));
        reader->skipped += skipped;
        if (skipped)
            continue;
        if (reader->retry)
            reset(given);
        return given;
    }
    return NULL;
}

cJSON *reader_next(struct reader *reader)
{
    AUTO_JSON cJSON *given = next_given(reader);

    if (!given)
        return NULL;
    cJSON *request = json_make("{'v':%d,'seq':%f}", DESCRIPTOR_VERSION, ++reader->count);
    json_merge(request, given);
    if (json_get(request, "error") || check(request) == 0)
        return request;
    if (reader->operands) {
        error_prefix("operand %zu", reader->next_operand);
    } else {
        error_prefix("line %ld", reader->input.line);
        json_set_number(request, "line", (double)reader->input.line);
    }
    descriptor_fail(request, "input");
    return request;
}

void reader_close(struct reader *reader)
{
    close_fd(&reader->fd);
    buf_free(&reader->packed);
    input_free(&reader->input);
}
