#include "job/pipeline.h"

#include "base/file.h"
#include "base/wait.h"

enum { COMPLAINT_MAX = 1000, LINE_MAX_BYTES = 32 * MIB };

static int stop = -1;

void pipeline_stop_on(int fd)
{
    stop = fd;
}

bool pipeline_stopped(void)
{
    return fd_is_ready(stop, POLLIN);
}

static int resolve(const char *const *argv, struct strings *words)
{
    char *program = find_sibling(argv[0]);

    if (!program)
        return -1;
    strings_add(words, program);
    while (*++argv)
        strings_add(words, xstrdup(*argv));
    return 0;
}

static int add_stage(struct pipeline *pipeline, const char *const *argv)
{
    AUTO_STRINGS struct strings words = {0};
    int ends[2];

    if (resolve(argv, &words) < 0)
        return -1;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    AUTO_CLOSE int from = pipeline->output;
    AUTO_CLOSE int to = ends[1];
    pipeline->output = ends[0];
    return child_start(&pipeline->stage[pipeline->count++],
                       &(struct child_plan){.argv = words.item,
                                            .fds = (int[]){from, to, pipeline->complaints},
                                            .fd_count = 3});
}

int pipeline_start(struct pipeline *pipeline, const char *const *const *stages, const cJSON *input)
{
    *pipeline = (struct pipeline){.output = input ? json_to_file(input)
                                                  : file_in_memory("nothing", 0, false),
                                  .complaints = file_in_memory("complaints", 0, false)};
    if (pipeline->output < 0)
        return -1;
    for (; *stages; stages++)
        if (add_stage(pipeline, *stages) < 0)
            return -1;
    return 0;
}

static int fail_with_complaint(const struct pipeline *pipeline, const char *otherwise)
{
    char text[COMPLAINT_MAX + 1] = "";
    ssize_t got = pread(pipeline->complaints, text, COMPLAINT_MAX, 0);

    if (got > 0 && text[got - 1] == '\n')
        text[got - 1] = '\0';
    return fail(ERROR_SYSTEM, "%s", *text ? text : otherwise);
}

static int read_more(struct pipeline *pipeline, double deadline)
{
    struct pollfd watched[] = {{pipeline->output, POLLIN, 0}, {stop, POLLIN, 0}};

    if (wait_ready(watched, COUNT(watched), deadline, "no result in time; raise --timeout") < 0)
        return -1;
    if (watched[1].revents)
        return fail(ERROR_STOPPED, "told to stop");
    if (pipeline->unread.length > LINE_MAX_BYTES ||
        buf_read(&pipeline->unread, pipeline->output) <= 0)
        return fail_with_complaint(pipeline, "the pipeline ended without a result");
    return 0;
}

cJSON *pipeline_line(struct pipeline *pipeline, double deadline)
{
    struct buf *unread = &pipeline->unread;
    const char *end;

    while (!(end = memchr(buf_text(unread), '\n', unread->length)))
        if (read_more(pipeline, deadline) < 0)
            return NULL;
    size_t length = (size_t)(end - unread->data);
    cJSON *line = json_parse(unread->data, length);
    buf_drop(unread, length + 1);
    json_remove(line, "fcvm_stage");
    return line;
}

int pipeline_wait(struct pipeline *pipeline, double deadline)
{
    int result = 0;

    for (size_t i = 0; i < pipeline->count; i++) {
        if (child_wait(&pipeline->stage[i], deadline) < 0) {
            AUTO_FREE char *how = xformat("a stage %s", error_message());
            result = fail_with_complaint(pipeline, how);
        }
    }
    return result;
}

void pipeline_close(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->count; i++)
        child_kill(&pipeline->stage[i]);
    if (pipeline->complaints) { /* never 0 once started: the standard streams are open */
        close_fd(&pipeline->output);
        close_fd(&pipeline->complaints);
    }
    buf_free(&pipeline->unread);
    *pipeline = (struct pipeline){0};
}

int pipeline_check(const cJSON *line)
{
    if (!line)
        return -1;
    return json_get(line, "error") ? fail(error_named(json_string(line, "error.code", "")), "%s",
                                          json_string(line, "error.message", ""))
                                   : 0;
}

cJSON *pipeline_filter(const char *const *argv, const cJSON *input, double deadline)
{
    AUTO_PIPELINE struct pipeline pipeline = {0};

    if (pipeline_start(&pipeline, (const char *const *[]){argv, NULL}, input) < 0)
        return NULL;
    AUTO_JSON cJSON *line = pipeline_line(&pipeline, deadline);
    return pipeline_check(line) < 0 || pipeline_wait(&pipeline, deadline) < 0 ? NULL : TAKE(line);
}

int sibling_run(const char *const *argv, struct buf *output, double deadline)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_BUF struct buf ignored = {0};

    return resolve(argv, &words) < 0 ? -1
                                     : child_run(words.item, output ? output : &ignored, deadline);
}
