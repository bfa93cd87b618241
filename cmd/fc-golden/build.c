#include "commands.h"

#include "bake/apt.h"
#include "bake/bake.h"
#include "golden/store.h"

#include <sys/stat.h>

enum { DAY_SECONDS = 86400, UNCHECKED_DAYS = 7 };

static const struct option_spec options[] = {
    {"if-stale", 0, OPTION_FLAG, NULL,
     "only if the host, the VMM or Debian's Chromium has changed"},
    {"reset", 0, OPTION_FLAG, NULL, "forget the options that the golden was last built with"},
    {0}};

/* A network that is down for a night is not worth a mail from cron. A browser left to age is. */
static void warn_if_long_unchecked(const struct golden *golden, const cJSON *settings)
{
    struct stat built;

    if (!json_string(golden->manifest, "browser.version", NULL) ||
        fstatat(golden->dir, GOLDEN_MANIFEST, &built, 0) < 0)
        return;
    time_t checked = built.st_mtime;
    AUTO_FREE char *problem = apt_update_problem(settings, &checked);
    long days = (long)(time(NULL) - checked) / DAY_SECONDS;
    if (problem && days >= UNCHECKED_DAYS)
        cli_warn("unable to check for updates to \"%s\" for %ld days: %s", golden->name, days,
                 problem);
}

/* Sets *wanted, and returns the settings. Even a damaged golden's options are worth reusing. */
static cJSON *plan(const char *name, const cJSON *given, int *wanted)
{
    AUTO_GOLDEN struct golden old = {0};
    bool usable = golden_open(&old, name) == 0, forked = json_get(old.manifest, "fork");
    cJSON *settings =
        bake_settings(json_true(given, "reset") ? NULL : json_get(old.manifest, "options"), given);

    *wanted = settings ? 1 : -1;
    if (settings && usable && json_true(given, "if_stale")) {
        *wanted = bake_is_stale(&old, settings);
        int reason = (int)strcspn(error_message(), ";");
        if (*wanted > 0 && forked)
            *wanted = fail(
                ERROR_GOLDEN,
                "%.*s, and rebuilding the fork \"%s\" would lose its state; fork a clone again",
                reason, error_message(), name);
        else if (*wanted > 0)
            cli_warn("rebuilding \"%s\": %.*s", name, reason, error_message());
        else if (*wanted == 0)
            warn_if_long_unchecked(&old, settings);
    } else if (settings && forked) {
        cli_warn("\"%s\" is a fork, and the new one will have none of its state", name);
    }
    return settings;
}

static int run(const cJSON *given, const struct strings *operands)
{
    const char *name = named_golden(operands);
    struct golden golden = {0};
    int wanted = -1;
    AUTO_JSON cJSON *settings = golden_check_name(name) < 0 ? NULL : plan(name, given, &wanted);

    if (wanted <= 0)
        return wanted;
    golden_collect();
    int result = bake(&golden, name, settings, cli_progress);
    if (result == 0) {
        const char *why = json_string(golden.manifest, "vmm.why", "");
        bool emulated = json_is(golden.manifest, "vmm.accel", "tcg");
        cli_warn("built \"%s\" on %s with %s, because%s%s", name,
                 json_string(golden.manifest, "vmm.name", ""),
                 emulated ? "software emulation, which is slow" : "KVM",
                 strchr(why, ':') ? " of:\n" : " ", why);
        if (!json_get(settings, "image"))
            warn_of_old_lists(settings);
    }
    golden_close(&golden);
    golden_collect();
    return result;
}

const struct command command_build = {"build",
                                      "[OPTION...] [NAME]",
                                      "Builds a golden, or rebuilds it with its recorded options.",
                                      "  fc-golden build\n  fc-golden build news --vcpus 4 "
                                      "--memory 2G --package fonts-thai-tlwg-ttf\n"
                                      "  fc-golden build --if-stale\n",
                                      {bake_options, image_options, options},
                                      0,
                                      1,
                                      run};
