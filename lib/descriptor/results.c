#include "descriptor/results.h"

#include "descriptor/input.h"

int results_read(const char *path, void (*visit)(void *context, const cJSON *result), void *context,
                 void (*on_cut)(long line))
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct input input = {.on_cut = on_cut};
    size_t results = 0, requests = 0;
    ssize_t got = fd < 0 ? -1 : 1;

    if (fd < 0 && errno == ENOENT)
        return 0;
    while (got > 0) {
        got = buf_read(&input.lines.raw, fd);
        input.lines.ended = got == 0;
        for (cJSON *line; got >= 0 && (line = input_next(&input)); cJSON_Delete(line)) {
            bool is_result = json_get(line, "v") || json_get(line, "shot");
            if (is_result)
                visit(context, line);
            results += is_result;
            requests += json_string(line, "url", NULL) != NULL;
        }
    }
    input_free(&input);
    if (got < 0)
        return fail(ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
    return requests && !results ? fail(ERROR_USAGE, "%s is not a file of results", path) : 0;
}
