/* The pages that a measurement asks for, and the replay server that answers. */
#include "base/text.h"
#include "base/wait.h"
#include "bench/environment.h"
#include "bench/pipeline.h"
#include "descriptor/reader.h"

/* Servers must outlast the gaps between an arm's requests. environment_close() ends them. */
enum { LINGER_SECONDS = 24 * 3600 };

const struct option_spec environment_page_options[] = {
    {"urls", 0, OPTION_TEXT, "FILE", "read the pages' URLs from FILE"},
    {"replay", 0, OPTION_LIST, "HAR", "answer from this capture; may be repeated"},
    {"corpus", 0, OPTION_TEXT, "DIR", "take urls.txt and every capture from DIR"},
    {"allow", 0, OPTION_LIST, "ADDR[/LEN][:PORT]", "open a private destination; may be repeated"},
    {0}};

static int add_request(struct environment *env, const cJSON *given)
{
    if (json_get(given, "error"))
        return fail(ERROR_USAGE, "%s", json_string(given, "error.message", ""));
    cJSON *request = json_make("{'url':%s,'golden':{'name':%s},'mem':{},'net':{}}",
                               json_string(given, "url", ""),
                               json_string(env->options, "golden", GOLDEN_DEFAULT));
    if (json_get(env->options, "allow"))
        json_set(json_get(request, "net"), "allow", json_copy(json_get(env->options, "allow")));
    cJSON_AddItemToArray(env->requests, request);
    return 0;
}

int environment_read_pages(struct environment *env, const struct strings *pages)
{
    const char *corpus = json_string(env->options, "corpus", NULL);
    AUTO_FREE char *list = corpus && !pages->count ? xformat("%s/urls.txt", corpus) : NULL;
    const char *urls = json_string(env->options, "urls", list);
    AUTO_JSON cJSON *options = json_make(urls ? "{'urls':%s}" : "{}", urls);
    struct reader reader;

    if (!urls && !pages->count)
        return fail(ERROR_USAGE, "no pages: give URLs or files, --urls or --corpus");
    int result = reader_open(&reader, options, pages);
    while (result == 0) {
        AUTO_JSON cJSON *given = reader_next(&reader);
        if (!given && reader.fd < 0)
            break;
        result = given                                          ? add_request(env, given)
                 : wait_fd(reader.fd, POLLIN, NO_DEADLINE) == 0 ? reader_read(&reader)
                                                                : -1;
    }
    reader_close(&reader);
    return result < 0 || env->requests->child ? result
                                              : fail(ERROR_USAGE, "%s lists no page", urls);
}

cJSON *environment_captures(const struct environment *env)
{
    const char *corpus = json_string(env->options, "corpus", NULL);
    AUTO_JSON cJSON *found = json_copy(env->options);
    AUTO_STRINGS struct strings names =
        corpus ? folder_names(AT_FDCWD, corpus) : (struct strings){0};

    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", corpus, names.item[i]);
        if (ends_with(path, ".har") || ends_with(path, ".har.gz"))
            json_append(found, "replay", cJSON_CreateString(path));
    }
    return cJSON_DetachItemFromObject(found, "replay");
}

/* Requests pass through `fc-reqbench replay` now: a user's pipeline has no such stage to time. */
static int start_replay(struct environment *env)
{
    AUTO_JSON cJSON *captures = environment_captures(env);
    AUTO_STRINGS struct strings argv = {0};
    const cJSON *path;

    if (!captures)
        return json_get(env->options, "corpus") ? fail(ERROR_USAGE, "%s holds no captures",
                                                       json_string(env->options, "corpus", ""))
                                                : 0;
    env->replay_log = environment_path(env, "replay.jsonl");
    strings_add(&argv, xstrdup("fc-reqbench"));
    strings_add(&argv, xstrdup("replay"));
    strings_add(&argv, xformat("--log=%s", env->replay_log));
    strings_add(&argv, xformat("--linger=%d", LINGER_SECONDS));
    strings_add(&argv, xstrdup("--"));
    cJSON_ArrayForEach (path, captures)
        strings_add(&argv, xstrdup(path->valuestring));
    for (int i = 0; i < cJSON_GetArraySize(env->requests); i++) {
        cJSON *line =
            pipeline_filter((const char *const *)argv.item, cJSON_GetArrayItem(env->requests, i),
                            environment_deadline(env));
        if (!line)
            return fail_context("cannot replay the captures");
        cJSON_ReplaceItemInArray(env->requests, i, line);
    }
    env->replay = json_get(env->requests->child, "replay");
    env->outside = process_tree_take();
    return 0;
}

int environment_serve_pages(struct environment *env)
{
    cJSON *request;

    if (start_replay(env) < 0)
        return -1;
    cJSON_ArrayForEach (request, env->requests) {
        json_set_number(json_object(request, "mem"), "linger", LINGER_SECONDS);
        json_set_number(json_object(request, "net"), "linger", LINGER_SECONDS);
    }
    return 0;
}
