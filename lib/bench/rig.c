#include "bench/rig.h"

#include "base/home.h"
#include "base/text.h"
#include "base/wait.h"

#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>

enum { TIMEOUT_SECONDS = 300, MARGIN_SECONDS = 60, END_SECONDS = 30 };

const struct option_spec rig_options[] = {
    {"output", 'o', OPTION_TEXT, "DIR", "keep the record in DIR (needed)"},
    {"golden", 0, OPTION_TEXT, "NAME", "measure this golden (default: default)"},
    {"timeout", 0, OPTION_DURATION, "TIME", "fail a request after this (default 5m)", 0.001, 1e5},
    {"busy-host", 0, OPTION_FLAG, NULL, "start above a load of 2.0; the record is unpublishable"},
    {"revision", 0, OPTION_TEXT, "ID", "record this source revision"},
    {"clean", 0, OPTION_FLAG, NULL, "record that the source tree had no changes"},
    {0}};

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

int rig_open(struct rig *rig, const cJSON *options, const struct names *pages, bool clones)
{
    *rig = (struct rig){.options = options,
                        .record = -1,
                        .start_load = rig_load(),
                        .requests = cJSON_CreateArray()};
    if (!*json_string(options, "output", ""))
        return fail("usage", "give -o DIR, a folder for the record");
    if ((pages && rig_read_pages(rig, pages) < 0) ||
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
    return make_home(rig) < 0 ? -1 : rig_serve_pages(rig);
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
