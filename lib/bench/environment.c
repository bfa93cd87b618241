#include "bench/environment.h"

#include "base/home.h"
#include "base/text.h"
#include "base/wait.h"
#include "bench/pages.h"

#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>

enum { TIMEOUT_SECONDS = 300, MARGIN_SECONDS = 60, END_SECONDS = 30 };

/* Servers must outlast the gaps between an arm's requests. environment_close() ends them. */
enum { LINGER_SECONDS = 24 * 3600 };

#define INTO(member) FIELD(struct environment_options, member)

const struct option_spec environment_options[] = {
    {"output", 'o', OPTION_TEXT, "DIR", "keep the record in DIR (needed)", INTO(output)},
    {"golden", 0, OPTION_TEXT, "NAME", "measure this golden (default: default)", INTO(golden)},
    {"timeout", 0, OPTION_DURATION, "TIME", "fail a request after this (default 5m)", 0.001, 1e5,
     INTO(timeout)},
    {"busy-host", 0, OPTION_FLAG, NULL, "start above a load of 2.0; the record is unpublishable",
     INTO(busy_host)},
    {"revision", 0, OPTION_TEXT, "ID", "record this source revision", INTO(revision)},
    {"clean", 0, OPTION_FLAG, NULL, "record that the source tree had no changes", INTO(clean)},
    {0}};

const struct option_spec environment_page_options[] = {
    {"urls", 0, OPTION_TEXT, "FILE", "read the pages' URLs from FILE", INTO(urls)},
    {"replay", 0, OPTION_LIST, "FILE", "answer from this capture; may be repeated", INTO(captures)},
    {"corpus", 0, OPTION_TEXT, "DIR", "take urls.txt and every capture from DIR", INTO(corpus)},
    {"allow", 0, OPTION_LIST, "ADDR[/LEN][:PORT]", "open a private destination; may be repeated",
     INTO(allow)},
    {0}};

double environment_load(void)
{
    AUTO_BUF struct buf text = {0};

    return file_read(AT_FDCWD, "/proc/loadavg", KIB, &text) < 0 ? NAN
                                                                : strtod(buf_text(&text), NULL);
}

double environment_timeout(const struct environment *env)
{
    return env->options.timeout;
}

double environment_deadline(const struct environment *env)
{
    return deadline_in(environment_timeout(env) + MARGIN_SECONDS);
}

char *environment_path(const struct environment *env, const char *name)
{
    return xformat("%s/%s", env->home, name);
}

/* A home that nobody has locked was left by a run that was killed. */
static void sweep_homes(int homes)
{
    AUTO_STRINGS struct strings names = folder_names(homes, ".");

    for (size_t i = 0; i < names.count; i++) {
        AUTO_CLOSE int home = openat(homes, names.item[i], O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (flock(home, LOCK_EX | LOCK_NB) == 0)
            remove_tree(homes, names.item[i]);
    }
}

static int make_home(struct environment *env)
{
    AUTO_FREE char *parent = home_path("bench");
    AUTO_FREE char *goldens = home_path("goldens");
    AUTO_FREE char *name = random_hex(4);
    AUTO_CLOSE int homes = home_open("bench");

    if (!parent || !goldens || file_lock(homes, LOCK_EX, deadline_in(END_SECONDS)) < 0)
        return -1;
    sweep_homes(homes);
    env->home = xformat("%s/%s", parent, name);
    env->home_lock =
        make_folders(env->home, 0700) < 0 ? -1 : open(env->home, O_DIRECTORY | O_CLOEXEC);
    if (flock(env->home_lock, LOCK_SH) < 0 || symlinkat(goldens, env->home_lock, "goldens") < 0)
        return fail_errno("cannot make %s", env->home);
    return setenv("FCVM_HOME", env->home, true);
}

static int read_pages(struct environment *env, const struct strings *pages)
{
    struct environment_options *options = &env->options;
    AUTO_FREE char *list =
        options->corpus && !pages->count ? xformat("%s/urls.txt", options->corpus) : NULL;
    AUTO_JSON cJSON *model = json_make("{'golden':{'name':%s},'mem':{},'net':{}}", options->golden);

    if (options->allow.count)
        json_set(json_get(model, "net"), "allow", json_of_strings(&options->allow));
    if (options->corpus)
        pages_find_captures(options->corpus, &options->captures);
    return pages_read(options->urls ?: list, pages, model, env->requests);
}

static int serve_pages(struct environment *env)
{
    const struct environment_options *options = &env->options;
    cJSON *request;

    if (options->corpus && !options->captures.count)
        return fail(ERROR_USAGE, "%s holds no captures", options->corpus);
    if (options->captures.count) {
        env->replay_log = environment_path(env, "replay.jsonl");
        if (pages_replay(env->requests, &options->captures, env->replay_log, LINGER_SECONDS,
                         options->timeout + MARGIN_SECONDS) < 0)
            return -1;
        env->replay = json_get(env->requests->child, "replay");
        env->outside = process_tree_take();
    }
    cJSON_ArrayForEach (request, env->requests) {
        json_set_number(json_object(request, "mem"), "linger", LINGER_SECONDS);
        json_set(json_get(request, "mem"), "copy_first", cJSON_CreateTrue());
        json_set_number(json_object(request, "net"), "linger", LINGER_SECONDS);
    }
    return 0;
}

int environment_open(struct environment *env, const cJSON *given, const struct strings *pages,
                     bool clones)
{
    struct environment_options *options = &env->options;

    *env = (struct environment){
        .given = given,
        .options = {.golden = xstrdup(GOLDEN_DEFAULT), .timeout = TIMEOUT_SECONDS},
        .record = -1,
        .start_load = environment_load(),
        .requests = cJSON_CreateArray()};
    options_read(environment_options, given, options);
    options_read(environment_page_options, given, options);
    if (!options->output || !*options->output)
        return fail(ERROR_USAGE, "give -o DIR, a folder for the record");
    if ((pages && read_pages(env, pages) < 0) ||
        (clones &&
         (golden_open(&env->golden, options->golden) < 0 || golden_check(&env->golden) < 0)))
        return -1;
    if (!(env->start_load <= QUIET_LOAD) && !options->busy_host)
        return fail(ERROR_BUSY,
                    "the 1-minute load is %.2f, above %.1f; wait for a quiet host, or give "
                    "--busy-host for a record that cannot be published",
                    env->start_load, QUIET_LOAD);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return fail_errno("cannot become a subreaper");
    return make_home(env) < 0 ? -1 : serve_pages(env);
}

void environment_close(struct environment *env)
{
    struct error before = error_save();

    if (env->home) {
        process_tree_end(NULL, SIGTERM, deadline_in(END_SECONDS));
        remove_tree(AT_FDCWD, env->home);
        close_fd(&env->home_lock);
    }
    options_free(environment_options, &env->options);
    options_free(environment_page_options, &env->options);
    if (env->given)
        close_fd(&env->record);
    golden_close(&env->golden);
    process_tree_free(&env->outside);
    cJSON_Delete(env->requests);
    free(env->replay_log);
    free(env->home);
    *env = (struct environment){0};
    error_restore(&before);
}
