#include "bench/replay_audit.h"

#include "base/text.h"
#include "base/url.h"
#include "bench/record.h"
#include "bench/recorder.h"
#include "job/pipeline.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/stat.h>

/* Calls `visit` on each line of the log from `offset` on. */
static void read_log(const struct environment *env, off_t offset,
                     void (*visit)(const cJSON *, cJSON *), cJSON *context)
{
    FILE *log = fopen(env->replay_log, "re");
    AUTO_FREE char *text = NULL;
    size_t capacity = 0;

    if (!log)
        return;
    fseeko(log, offset, SEEK_SET);
    for (ssize_t length; (length = getline(&text, &capacity, log)) > 0;) {
        AUTO_JSON cJSON *entry = json_parse(text, (size_t)length);
        visit(entry, context);
    }
    fclose(log);
}

static cJSON *find_host(const cJSON *hosts, const char *name)
{
    cJSON *host;

    cJSON_ArrayForEach (host, hosts)
        if (!strcasecmp(json_string(host, "host", ""), name))
            return host;
    return NULL;
}

static cJSON *list_hosts(const struct environment *env)
{
    cJSON *hosts = cJSON_CreateArray();
    const cJSON *request;
    struct in_addr address;

    cJSON_ArrayForEach (request, env->requests) {
        const char *text = json_string(request, "url", "");
        AUTO_URL struct url url = {0};
        if (starts_with(text, "http") && url_parse(text, &url) == 0 && !strchr(url.host, ':') &&
            !inet_aton(url.host, &address) && !find_host(hosts, url.host))
            cJSON_AddItemToArray(
                hosts, json_make("{'host':%s,'resolved':false,'logged':false}", url.host));
    }
    return hosts;
}

static void note_lookup(const cJSON *entry, cJSON *hosts)
{
    cJSON *host = find_host(hosts, json_string(entry, "host", ""));

    if (host && json_is(entry, "kind", "dns"))
        json_set(host, "logged", cJSON_CreateTrue());
}

static int resolve_in_clone(const struct environment *env, cJSON *hosts)
{
    AUTO_JSON cJSON *kept = pipeline_filter((const char *[]){"fc-clone", "--keep", NULL},
                                            env->requests->child, environment_deadline(env));
    const char *id = json_string(kept, "clone.id", NULL);
    cJSON *host;

    if (!id)
        return -1;
    cJSON_ArrayForEach (host, hosts) {
        const char *name = json_string(host, "host", "");
        const char *argv[] = {"fc-clone", "exec", id, "--", "nslookup", "-type=a", name, NULL};
        AUTO_BUF struct buf said = {0};
        bool answered = sibling_run(argv, &said, environment_deadline(env)) == 0;
        json_set(host, "resolved", cJSON_CreateBool(answered && strstr(buf_text(&said), "Name:")));
    }
    return sibling_run((const char *[]){"fc-clone", "rm", id, NULL}, NULL,
                       environment_deadline(env));
}

int replay_audit_dns(const struct environment *env, const char *when)
{
    struct stat before = {0};

    if (!env->replay || !env->golden.manifest.document)
        return 0;
    cJSON *line = json_make("{'when':%s}", when), *hosts = list_hosts(env);
    json_set(line, "hosts", hosts);
    stat(env->replay_log, &before);
    if (resolve_in_clone(env, hosts) < 0)
        json_set(line, "error", record_error("dns"));
    read_log(env, before.st_size, note_lookup, hosts);
    return recorder_add(env, "dns", line);
}

static void count_answer(const cJSON *entry, cJSON *counts)
{
    const char *key = json_true(entry, "hit") ? "captured" : "not_captured";

    if (starts_with(json_string(entry, "kind", ""), "http"))
        json_set_number(counts, key, json_number(counts, key, 0) + 1);
}

int replay_audit_answers(const struct environment *env)
{
    if (!env->replay)
        return 0;
    cJSON *counts = json_make("{'captured':0,'not_captured':0}");
    read_log(env, 0, count_answer, counts);
    return recorder_add(env, "answers", counts);
}
