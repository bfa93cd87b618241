#include "commands.h"

#include "bake/bake.h"
#include "golden/shelf.h"

static const struct option_spec options[] = {
    {"if-stale", 0, OPTION_FLAG, NULL,
     "only if the host, the VMM or Debian's Chromium has changed"},
    {"reset", 0, OPTION_FLAG, NULL, "forget the options that the golden was last built with"},
    {0}};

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
                "golden",
                "%.*s, and rebuilding the fork \"%s\" would lose its state; fork a clone again",
                reason, error_message(), name);
        else if (*wanted > 0)
            cli_warn("rebuilding \"%s\": %.*s", name, reason, error_message());
    } else if (settings && forked) {
        cli_warn("\"%s\" is a fork, and the new one will have none of its state", name);
    }
    return settings;
}

static int run(const cJSON *given, const struct names *operands)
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
                                      {bake_options, options},
                                      0,
                                      1,
                                      run};
