#include "bench/pages.h"

#include "base/text.h"
#include "base/wait.h"
#include "descriptor/reader.h"
#include "job/pipeline.h"

static int add_request(const cJSON *given, const cJSON *model, cJSON *requests)
{
    if (json_get(given, "error"))
        return fail(ERROR_USAGE, "%s", json_string(given, "error.message", ""));
    cJSON *request = json_make("{'url':%s}", json_string(given, "url", ""));
    json_merge(request, model);
    cJSON_AddItemToArray(requests, request);
    return 0;
}

int pages_read(const char *urls, const struct strings *operands, const cJSON *model,
               cJSON *requests)
{
    AUTO_JSON cJSON *options = json_make(urls ? "{'urls':%s}" : "{}", urls);
    struct reader reader;

    if (!urls && !operands->count)
        return fail(ERROR_USAGE, "no pages: give URLs or files, --urls or --corpus");
    int result = reader_open(&reader, options, operands);
    while (result == 0) {
        AUTO_JSON cJSON *given = reader_next(&reader);
        if (!given && reader.fd < 0)
            break;
        result = given ? add_request(given, model, requests)
                 : wait_fd(reader.fd, POLLIN, NO_DEADLINE) == 0 ? reader_read(&reader)
                                                                : -1;
    }
    reader_close(&reader);
    return result < 0 || requests->child ? result : fail(ERROR_USAGE, "%s lists no page", urls);
}

void pages_find_captures(const char *corpus, struct strings *captures)
{
    AUTO_STRINGS struct strings names = folder_names(AT_FDCWD, corpus);

    STRINGS_EACH (name, names)
        if (ends_with(name, ".har") || ends_with(name, ".har.gz"))
            strings_add(captures, xformat("%s/%s", corpus, name));
}

/* `fc-reqbench replay` runs before the timing starts, since a user's pipeline has no such stage. */
int pages_replay(cJSON *requests, const struct strings *captures, const char *log, int linger,
                 double seconds)
{
    AUTO_STRINGS struct strings argv = {0};

    strings_add(&argv, xstrdup("fc-reqbench"));
    strings_add(&argv, xstrdup("replay"));
    strings_add(&argv, xformat("--log=%s", log));
    strings_add(&argv, xformat("--linger=%d", linger));
    strings_add(&argv, xstrdup("--"));
    STRINGS_EACH (path, *captures)
        strings_add(&argv, xstrdup(path));
    for (int i = 0; i < cJSON_GetArraySize(requests); i++) {
        cJSON *line = pipeline_filter((const char *const *)argv.item,
                                      cJSON_GetArrayItem(requests, i), deadline_in(seconds));
        if (!line)
            return fail_context("cannot replay the captures");
        cJSON_ReplaceItemInArray(requests, i, line);
    }
    return 0;
}
