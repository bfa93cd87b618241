#include "bench/rig.h"

#include "base/home.h"
#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "bench/pipeline.h"
#include "bench/record.h"
#include "bench/seal.h"
#include "bench/stats.h"
#include "descriptor/descriptor.h"
#include "descriptor/source.h"

#include <sched.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>

enum { TIMEOUT_SECONDS = 300, MARGIN_SECONDS = 60, END_SECONDS = 30, LABEL_MAX = 200 };

/* Servers must outlast the gaps between an arm's requests. rig_close() ends them. */
enum { LINGER_SECONDS = 24 * 3600 };

const struct option_spec rig_options[] = {
    {"output", 'o', OPTION_TEXT, "DIR", "keep the record in DIR (needed)"},
    {"golden", 0, OPTION_TEXT, "NAME", "measure this golden (default: default)"},
    {"timeout", 0, OPTION_DURATION, "TIME", "fail a request after this (default 5m)", 0.001, 1e5},
    {"busy-host", 0, OPTION_FLAG, NULL, "start above a load of 2.0; the record is unpublishable"},
    {"revision", 0, OPTION_TEXT, "ID", "record this source revision"},
    {"clean", 0, OPTION_FLAG, NULL, "record that the source tree had no changes"},
    {0}};

const struct option_spec rig_page_options[] = {
    {"urls", 0, OPTION_TEXT, "FILE", "read the pages' URLs from FILE"},
    {"replay", 0, OPTION_LIST, "HAR", "answer from this capture; may be repeated"},
    {"corpus", 0, OPTION_TEXT, "DIR", "take urls.txt and every capture from DIR"},
    {"allow", 0, OPTION_LIST, "ADDR[/LEN][:PORT]", "open a private destination; may be repeated"},
    {0}};

static double load_now(void)
{
    AUTO_BUF struct buf text = {0};

    return file_read(AT_FDCWD, "/proc/loadavg", KIB, &text) < 0 ? NAN
                                                                : strtod(buf_text(&text), NULL);
}

double rig_timeout(const struct rig *rig)
{
    return json_number(rig->options, "timeout", TIMEOUT_SECONDS);
}

double rig_deadline(const struct rig *rig)
{
    return deadline_in(rig_timeout(rig) + MARGIN_SECONDS);
}

char *rig_path(const struct rig *rig, const char *name)
{
    return xformat("%s/%s", rig->home, name);
}

/* A home that nobody has locked was left by a run that was killed. */
static void sweep_homes(int homes)
{
    AUTO_NAMES struct names names = folder_names(homes, ".");

    for (size_t i = 0; i < names.count; i++) {
        AUTO_CLOSE int home = openat(homes, names.name[i], O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (flock(home, LOCK_EX | LOCK_NB) == 0)
            remove_tree(homes, names.name[i]);
    }
}

static int make_home(struct rig *rig)
{
    AUTO_FREE char *parent = home_path("bench");
    AUTO_FREE char *goldens = home_path("goldens");
    AUTO_FREE char *name = random_hex(4);
    AUTO_CLOSE int homes = home_open("bench");

    if (!parent || !goldens || file_lock(homes, LOCK_EX, deadline_in(END_SECONDS)) < 0)
        return -1;
    sweep_homes(homes);
    rig->home = xformat("%s/%s", parent, name);
    rig->home_lock =
        make_folders(rig->home, 0700) < 0 ? -1 : open(rig->home, O_DIRECTORY | O_CLOEXEC);
    if (flock(rig->home_lock, LOCK_SH) < 0 || symlinkat(goldens, rig->home_lock, "goldens") < 0)
        return fail_errno("cannot make %s", rig->home);
    return setenv("FCVM_HOME", rig->home, true);
}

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

static int read_pages(struct rig *rig, const struct names *pages)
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

/* An array of paths, which the caller owns, or NULL. */
static cJSON *list_captures(const struct rig *rig)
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

/* Each request passes through `fc-reqbench replay` now, since a user's pipeline has no such stage.
 */
static int start_replay(struct rig *rig)
{
    AUTO_JSON cJSON *captures = list_captures(rig);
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

int rig_open(struct rig *rig, const cJSON *options, const struct names *pages, bool clones)
{
    cJSON *request;

    *rig = (struct rig){.options = options,
                        .record = -1,
                        .start_load = load_now(),
                        .requests = cJSON_CreateArray()};
    if (!*json_string(options, "output", ""))
        return fail("usage", "give -o DIR, a folder for the record");
    if ((pages && read_pages(rig, pages) < 0) ||
        (clones && (golden_open(&rig->golden, json_string(options, "golden", GOLDEN_DEFAULT)) < 0 ||
                    golden_check(&rig->golden) < 0)))
        return -1;
    if (!(rig->start_load <= QUIET_LOAD) && !json_true(options, "busy_host"))
        return fail("busy",
                    "the 1-minute load is %.2f, above %.1f; wait for a quiet host, or give "
                    "--busy-host for a record that cannot be published",
                    rig->start_load, QUIET_LOAD);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return fail_errno("cannot become a subreaper");
    if (make_home(rig) < 0 || start_replay(rig) < 0)
        return -1;
    cJSON_ArrayForEach (request, rig->requests) {
        json_set_number(json_object(request, "mem"), "linger", LINGER_SECONDS);
        json_set_number(json_object(request, "net"), "linger", LINGER_SECONDS);
    }
    return 0;
}

/* A record is for others to read: it has no passwords, and no paths of this host. */
static cJSON *page_labels(const struct rig *rig)
{
    cJSON *labels = cJSON_CreateArray();
    const cJSON *request;

    cJSON_ArrayForEach (request, rig->requests) {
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
    if (!golden->manifest)
        return cJSON_CreateNull();
    cJSON *about =
        json_make("{'name':%s,'vmm':%s,'vmm_version':%s,'accel':%s,'chromium':%s,'options':%j}",
                  golden->name, json_string(golden->manifest, "vmm.name", NULL),
                  json_string(golden->manifest, "vmm.version", NULL),
                  json_string(golden->manifest, "vmm.accel", NULL),
                  json_string(golden->manifest, "browser.version", NULL),
                  json_get(golden->manifest, "options"));
    json_remove(json_get(about, "options"), "image");
    return about;
}

static cJSON *describe_host(void)
{
    cJSON *host = golden_host();
    cpu_set_t cpus;

    json_set_number(host, "cores",
                    sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1);
    json_set_number(host, "memory_mib",
                    (double)(file_number("/proc/meminfo", "MemTotal:", 0) >> 10));
    return host;
}

static cJSON *describe_corpus(const struct rig *rig)
{
    const char *folder = json_string(rig->options, "corpus", NULL);
    AUTO_FREE char *path = folder ? xformat("%s/corpus.json", folder) : NULL;
    AUTO_JSON cJSON *about = path ? json_load(AT_FDCWD, path) : NULL;

    return json_make("{'name':%s,'replayed':%b}", json_string(about, "name", NULL),
                     rig->replay != NULL);
}

static cJSON *take_seal(const struct rig *rig)
{
    AUTO_JSON cJSON *captures = list_captures(rig);
    return seal_take(rig->golden.name, captures);
}

int rig_begin(struct rig *rig, const char *kind, cJSON *settings, int at_once)
{
    static const char *const elsewhere[] = {"output", "urls",     "replay",
                                            "corpus", "revision", "clean"};
    char date[32];
    struct tm utc;

    AUTO_JSON cJSON *resolved = settings;
    settings = json_copy(rig->options);
    json_merge(settings, resolved);
    json_set_number(settings, "timeout", rig_timeout(rig));
    for (size_t i = 0; i < COUNT(elsewhere); i++)
        json_remove(settings, elsewhere[i]);
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    AUTO_JSON cJSON *line = json_make(
        "{'v':%d,'kind':%s,'date':%s,'fcvm':%s,'source':{'revision':%s,'clean':%b},'load':%f,"
        "'own_load':%d}",
        RECORD_VERSION, kind, date, FCVM_VERSION, json_string(rig->options, "revision", NULL),
        json_true(rig->options, "clean"), rig->start_load,
        at_once * (json_int(rig->golden.manifest, "options.vcpus", 2) + 1));
    json_set(line, "settings", settings);
    json_set(line, "host", describe_host());
    json_set(line, "golden", describe_golden(&rig->golden));
    json_set(line, "corpus", describe_corpus(rig));
    json_set(line, "sites", page_labels(rig));
    rig->record = record_create(json_string(rig->options, "output", ""));
    if (rig->record < 0)
        return -1;
    json_set(line, "seal", take_seal(rig));
    rig->began = now_ms();
    return record_add(rig->record, "begin", TAKE(line));
}

int rig_record(const struct rig *rig, const char *type, cJSON *line)
{
    json_set_number(line, "at_s", stats_round((now_ms() - rig->began) / 1e3));
    json_set_number(line, "load", load_now());
    return record_add(rig->record, type, line);
}

int rig_end(struct rig *rig)
{
    cJSON *line = cJSON_CreateObject();

    json_set(line, "seal", take_seal(rig));
    return rig_record(rig, "end", line);
}

void rig_close(struct rig *rig)
{
    struct error before = error_save();

    if (rig->home) {
        census_end(NULL, SIGTERM, deadline_in(END_SECONDS));
        remove_tree(AT_FDCWD, rig->home);
        close_fd(&rig->home_lock);
    }
    if (rig->options)
        close_fd(&rig->record);
    golden_close(&rig->golden);
    census_free(&rig->outside);
    cJSON_Delete(rig->requests);
    free(rig->replay_log);
    free(rig->home);
    *rig = (struct rig){0};
    error_restore(&before);
}
