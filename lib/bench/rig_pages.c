/* The pages that a measurement asks for, and the replay server that answers. */
#include "base/text.h"
#include "base/wait.h"
#include "bench/rig.h"
#include "descriptor/pipeline.h"
#include "descriptor/source.h"

/* Servers must outlast the gaps between an arm's requests. rig_close() ends them. */
enum { LINGER_SECONDS = 24 * 3600 };

const struct option_spec rig_page_options[] = {
    {"urls", 0, OPTION_TEXT, "FILE", "read the pages' URLs from FILE"},
    {"replay", 0, OPTION_LIST, "HAR", "answer from this capture; may be repeated"},
    {"corpus", 0, OPTION_TEXT, "DIR", "take urls.txt and every capture from DIR"},
    {"allow", 0, OPTION_LIST, "ADDR[/LEN][:PORT]", "open a private destination; may be repeated"},
    {0}};

static int add_request(struct rig *rig, const cJSON *given)
{
    if (json_get(given, "error"))
        return fail("usage", "%s", json_string(given, "error.message", ""));
    cJSON *request = json_make("{'url':%s,'golden':{'name':%s},'mem':{},'net':{}}",
                               json_string(given, "url", ""),
                               json_string(rig->options, "golden", GOLDEN_DEFAULT));
    if (json_get(rig->options, "allow"))
        json_set(json_get(request, "net"), "allow", json_copy(json_get(rig->options, "allow")));
    cJSON_AddItemToArray(rig->requests, request);
    return 0;
}

int rig_read_pages(struct rig *rig, const struct names *pages)
{
    const char *corpus = json_string(rig->options, "corpus", NULL);
    AUTO_FREE char *list = corpus && !pages->count ? xformat("%s/urls.txt", corpus) : NULL;
    const char *urls = json_string(rig->options, "urls", list);
    AUTO_JSON cJSON *options = json_make(urls ? "{'urls':%s}" : "{}", urls);
    struct source source;

    if (!urls && !pages->count)
        return fail("usage", "no pages: give URLs or files, --urls or --corpus");
    int result = source_open(&source, options, pages);
    while (result == 0) {
        AUTO_JSON cJSON *given = source_next(&source);
        if (!given && source.fd < 0)
            break;
        result = given                                          ? add_request(rig, given)
                 : wait_fd(source.fd, POLLIN, NO_DEADLINE) == 0 ? source_read(&source)
                                                                : -1;
    }
    source_close(&source);
    return result < 0 || rig->requests->child ? result : fail("usage", "%s lists no page", urls);
}

cJSON *rig_captures(const struct rig *rig)
{
    const char *corpus = json_string(rig->options, "corpus", NULL);
    AUTO_JSON cJSON *found = json_copy(rig->options);
    AUTO_NAMES struct names names = corpus ? folder_names(AT_FDCWD, corpus) : (struct names){0};

    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", corpus, names.name[i]);
        if (ends_with(path, ".har") || ends_with(path, ".har.gz"))
            json_append(found, "replay", cJSON_CreateString(path));
    }
    return cJSON_DetachItemFromObject(found, "replay");
}

/* Requests pass through `fc-reqbench replay` now: a user's pipeline has no such stage to time. */
static int start_replay(struct rig *rig)
{
    AUTO_JSON cJSON *captures = rig_captures(rig);
    AUTO_NAMES struct names argv = {0};
    const cJSON *path;

    if (!captures)
        return json_get(rig->options, "corpus")
                   ? fail("usage", "%s holds no captures", json_string(rig->options, "corpus", ""))
                   : 0;
    rig->replay_log = rig_path(rig, "replay.jsonl");
    names_add(&argv, xstrdup("fc-reqbench"));
    names_add(&argv, xstrdup("replay"));
    names_add(&argv, xformat("--log=%s", rig->replay_log));
    names_add(&argv, xformat("--linger=%d", LINGER_SECONDS));
    names_add(&argv, xstrdup("--"));
    cJSON_ArrayForEach (path, captures)
        names_add(&argv, xstrdup(path->valuestring));
    for (int i = 0; i < cJSON_GetArraySize(rig->requests); i++) {
        cJSON *line = pipeline_filter((const char *const *)argv.name,
                                      cJSON_GetArrayItem(rig->requests, i), rig_deadline(rig));
        if (!line)
            return fail_context("cannot replay the captures");
        cJSON_ReplaceItemInArray(rig->requests, i, line);
    }
    rig->replay = json_get(rig->requests->child, "replay");
    rig->outside = census_take();
    return 0;
}

int rig_serve_pages(struct rig *rig)
{
    cJSON *request;

    if (start_replay(rig) < 0)
        return -1;
    cJSON_ArrayForEach (request, rig->requests) {
        json_set_number(json_object(request, "mem"), "linger", LINGER_SECONDS);
        json_set_number(json_object(request, "net"), "linger", LINGER_SECONDS);
    }
    return 0;
}
