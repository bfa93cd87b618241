#include "bench/environment.h"

#include "base/home.h"
#include "base/text.h"
#include "base/wait.h"

#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>

enum { TIMEOUT_SECONDS = 300, MARGIN_SECONDS = 60, END_SECONDS = 30 };

const struct option_spec environment_options[] = {
    {"output", 'o', OPTION_TEXT, "DIR", "keep the record in DIR (needed)"},
    {"golden", 0, OPTION_TEXT, "NAME", "measure this golden (default: default)"},
    {"timeout", 0, OPTION_DURATION, "TIME", "fail a request after this (default 5m)", 0.001, 1e5},
    {"busy-host", 0, OPTION_FLAG, NULL, "start above a load of 2.0; the record is unpublishable"},
    {"revision", 0, OPTION_TEXT, "ID", "record this source revision"},
    {"clean", 0, OPTION_FLAG, NULL, "record that the source tree had no changes"},
    {0}};

double environment_timeout(const struct environment *env)
{
    return json_number(env->options, "timeout", TIMEOUT_SECONDS);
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

int environment_open(struct environment *env, const cJSON *options, const struct strings *pages,
                     bool clones)
{
    *env = (struct environment){.options = options,
                                .record = -1,
                                .start_load = environment_load(),
                                .requests = cJSON_CreateArray()};
    if (!*json_string(options, "output", ""))
        return fail(ERROR_USAGE, "give -o DIR, a folder for the record");
    if ((pages && environment_read_pages(env, pages) < 0) ||
        (clones && (golden_open(&env->golden, json_string(options, "golden", GOLDEN_DEFAULT)) < 0 ||
                    golden_check(&env->golden) < 0)))
        return -1;
    if (!(env->start_load <= QUIET_LOAD) && !json_true(options, "busy_host"))
        return fail(ERROR_BUSY,
                    "the 1-minute load is %.2f, above %.1f; wait for a quiet host, or give "
                    "--busy-host for a record that cannot be published",
                    env->start_load, QUIET_LOAD);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return fail_errno("cannot become a subreaper");
    return make_home(env) < 0 ? -1 : environment_serve_pages(env);
}

void environment_close(struct environment *env)
{
    struct error before = error_save();

    if (env->home) {
        process_tree_end(NULL, SIGTERM, deadline_in(END_SECONDS));
        remove_tree(AT_FDCWD, env->home);
        close_fd(&env->home_lock);
    }
    if (env->options)
        close_fd(&env->record);
    golden_close(&env->golden);
    process_tree_free(&env->outside);
    cJSON_Delete(env->requests);
    free(env->replay_log);
    free(env->home);
    *env = (struct environment){0};
    error_restore(&before);
}
