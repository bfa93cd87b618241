#include "bench/recorder.h"

#include "base/text.h"
#include "base/thread.h"
#include "base/url.h"
#include "base/wait.h"
#include "bench/fingerprint.h"
#include "bench/record.h"
#include "bench/stats.h"
#include "descriptor/descriptor.h"

enum { LABEL_MAX = 200 };

/* A record is for others to read: it has no passwords, and no paths of this host. */
static cJSON *page_labels(const struct environment *env)
{
    cJSON *labels = cJSON_CreateArray();
    const cJSON *request;

    cJSON_ArrayForEach (request, env->requests) {
        const char *url = json_string(request, "url", "");
        AUTO_FREE char *bare =
            url_without_password(descriptor_is_local(request) ? strrchr(url, '/') + 1 : url);
        AUTO_FREE char *label = xstrndup(bare, LABEL_MAX);
        cJSON_AddItemToArray(labels, cJSON_CreateString(label));
    }
    return labels;
}

static cJSON *describe_golden(const struct golden *golden)
{
    const struct manifest *manifest = &golden->manifest;

    if (!manifest->document)
        return cJSON_CreateNull();
    cJSON *about = json_make(
        "{'name':%s,'vmm':%s,'vmm_version':%s,'accel':%s,'chromium':%s,'options':%j}", golden->name,
        manifest->vmm.name, manifest->vmm.version, manifest->vmm.emulated ? "tcg" : "kvm",
        *manifest->browser.version ? manifest->browser.version : NULL, manifest->options.recorded);
    json_remove(json_get(about, "options"), "image");
    json_remove(json_get(about, "options"), "mirror");
    json_remove(json_get(about, "options"), "ca");
    return about;
}

static cJSON *describe_host(void)
{
    cJSON *host = golden_host();

    json_set_number(host, "cores", cpu_count());
    json_set_number(host, "memory_mib",
                    (double)(file_number("/proc/meminfo", "MemTotal:", 0) >> 10));
    return host;
}

static cJSON *describe_corpus(const struct environment *env)
{
    const char *folder = env->options.corpus;
    AUTO_FREE char *path = folder ? xformat("%s/corpus.json", folder) : NULL;
    AUTO_JSON cJSON *about = path ? json_load(AT_FDCWD, path) : NULL;

    return json_make("{'name':%s,'replayed':%b}", json_string(about, "name", NULL),
                     env->replay != NULL);
}

static cJSON *take_fingerprint(const struct environment *env)
{
    AUTO_JSON cJSON *captures = json_of_strings(&env->options.captures);
    return fingerprint_take(env->golden.name, captures);
}

int recorder_begin(struct environment *env, const char *kind, cJSON *settings, int at_once)
{
    static const char *const elsewhere[] = {"output", "urls",     "replay",
                                            "corpus", "revision", "clean"};
    AUTO_FREE char *date = text_utc_now();
    AUTO_BUILD_OPTIONS struct build_options built = {0};

    build_options_read(&built, env->golden.manifest.options.recorded,
                       NULL); /* defaults, with no golden */
    AUTO_JSON cJSON *resolved = settings;
    settings = json_copy(env->given);
    json_merge(settings, resolved);
    json_set_number(settings, "timeout", environment_timeout(env));
    for (size_t i = 0; i < COUNT(elsewhere); i++)
        json_remove(settings, elsewhere[i]);
    AUTO_JSON cJSON *line = json_make(
        "{'v':%d,'kind':%s,'date':%s,'fcvm':%s,'source':{'revision':%s,'clean':%b},'load':%f,"
        "'own_load':%d}",
        RECORD_VERSION, kind, date, FCVM_VERSION, env->options.revision, env->options.clean,
        env->start_load, at_once * (built.vcpus + 1));
    json_set(line, "settings", settings);
    json_set(line, "host", describe_host());
    json_set(line, "golden", describe_golden(&env->golden));
    json_set(line, "corpus", describe_corpus(env));
    json_set(line, "sites", page_labels(env));
    env->record = record_create(env->options.output);
    if (env->record < 0)
        return -1;
    json_set(line, "seal", take_fingerprint(env));
    env->began = now_ms();
    return record_add(env->record, "begin", TAKE(line));
}

int recorder_add(const struct environment *env, const char *type, cJSON *line)
{
    json_set_number(line, "at_s", stats_round((now_ms() - env->began) / 1e3));
    json_set_number(line, "load", environment_load());
    return record_add(env->record, type, line);
}

int recorder_end(struct environment *env)
{
    cJSON *line = cJSON_CreateObject();

    json_set(line, "seal", take_fingerprint(env));
    return recorder_add(env, "end", line);
}
