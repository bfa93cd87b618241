#include "replay/render.h"

#include "base/child.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#include <sys/mman.h>

/* The programs keep to the page's own timeout; this is for what comes before and after it. */
enum { SPARE_SECONDS = 900, OUTPUT_MAX = 512 * MIB };

/* Runs one of our programs on the descriptor *stream, and leaves its output there instead. */
static int add_filter(struct child *child, char **argv, int *stream)
{
    AUTO_FREE char *path = find_sibling(argv[0]);
    int ends[2];

    if (!path)
        return -1;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    AUTO_CLOSE int input = *stream;
    AUTO_CLOSE int output = ends[1];
    *stream = ends[0];
    argv[0] = path;
    return child_start(child, &(struct child_plan){
                                  .argv = argv, .fds = (int[]){input, output, -1}, .fd_count = 3});
}

static int as_input(const cJSON *request)
{
    AUTO_FREE char *text = json_print(request);
    AUTO_CLOSE int fd = memfd_create("request", MFD_CLOEXEC);

    if (fd < 0 || write_all(fd, text, strlen(text), NO_DEADLINE) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return fail_errno("cannot make a file in memory");
    return take_fd(&fd);
}

static cJSON *run_pipeline(const cJSON *request, const char *cdp, char *folder)
{
    double deadline = deadline_in(json_number(request, "options.timeout", 0) + SPARE_SECONDS);
    char *shoot[] = {"fc-cdp-shot", "-d", folder, cdp ? "--cdp" : NULL, (char *)cdp, NULL};
    bool has_browser = cdp || json_get(request, "clone");
    AUTO_CLOSE int stream = as_input(request);
    AUTO_BUF struct buf line = {0};
    struct child clone = {0}, shot = {0};
    ssize_t got = 1;

    if (stream < 0 ||
        (!has_browser && add_filter(&clone, (char *[]){"fc-clone", NULL}, &stream) < 0) ||
        add_filter(&shot, shoot, &stream) < 0)
        got = -1;
    while (got > 0)
        got = wait_read(stream, &line, deadline);
    if (got == 0 && child_wait(&shot, deadline) < 0 && !line.length)
        got = fail_context("fc-cdp-shot");
    child_kill(&shot);
    child_kill(&clone);
    return got < 0 ? NULL : json_parse(line.data, line.length);
}

static int collect(const cJSON *result, bool with_har, struct rendering *rendering)
{
    const char *paths[] = {"shot.files.html", "shot.files.png", "shot.files.har"};
    AUTO_BUF struct buf har = {0};
    struct buf *into[] = {&rendering->dom, &rendering->picture, &har};

    if (json_get(result, "error"))
        return fail(json_string(result, "error.code", "system"), "%s",
                    json_string(result, "error.message", ""));
    for (size_t i = 0; i < COUNT(paths) - !with_har; i++)
        if (file_read(AT_FDCWD, json_string(result, paths[i], ""), OUTPUT_MAX, into[i]) < 0)
            return -1;
    if (with_har && !(rendering->har = json_parse(har.data, har.length)))
        return fail_context("the page's HAR");
    return 0;
}

int render(cJSON *request, const char *cdp, bool with_har, struct rendering *rendering)
{
    AUTO_JSON cJSON *order = json_copy(request);
    AUTO_FREE char *folder = xformat("%s/fcvm-render.XXXXXX", getenv("TMPDIR") ?: "/tmp");

    if (cdp && !starts_with(cdp, "ws://") && !starts_with(cdp, "http://"))
        return fail("usage", "--cdp takes ws://HOST:PORT/PATH or http://HOST:PORT");
    if (!mkdtemp(folder))
        return fail_errno("cannot make %s", folder);
    json_set(json_object(order, "options"), "format",
             json_make("[%s]", with_har ? "html,png,har" : "html,png"));
    AUTO_JSON cJSON *result = run_pipeline(order, cdp, folder);
    int outcome = result ? collect(result, with_har, rendering) : -1;
    remove_tree(AT_FDCWD, folder);
    if (outcome < 0)
        return -1;
    json_remove(json_get(result, "shot"), "files");
    json_set(request, "shot", json_copy(json_get(result, "shot")));
    json_set(request, "timing", json_copy(json_get(result, "timing")));
    return 0;
}

void rendering_free(struct rendering *rendering)
{
    buf_free(&rendering->dom);
    buf_free(&rendering->picture);
    cJSON_Delete(TAKE(rendering->har));
}
