#include "commands.h"

#include "bake/apt.h"
#include "bake/bake.h"
#include "golden/store.h"
#include "vmm/vm.h"

#include <sys/stat.h>

enum { DAY_SECONDS = 86400, UNCHECKED_DAYS = 7 };

struct flags {
    bool if_stale, reset;
};

static const struct option_spec flag_table[] = {
    {"if-stale", 0, OPTION_FLAG, NULL, "only if fcvm, the host, the VMM or Chromium has changed",
     FIELD(struct flags, if_stale)},
    {"reset", 0, OPTION_FLAG, NULL, "forget the options that the golden was last built with",
     FIELD(struct flags, reset)},
    {0}};

/* A network that is down for a night is not worth a mail from cron. A browser left to age is. */
static void warn_if_long_unchecked(const struct golden *golden, const struct build_options *options)
{
    struct stat built;

    if (!*golden->manifest.browser.version || fstatat(golden->dir, GOLDEN_MANIFEST, &built, 0) < 0)
        return;
    time_t checked = built.st_mtime;
    AUTO_FREE char *problem = apt_update_problem(options, &checked);
    long days = (long)(time(NULL) - checked) / DAY_SECONDS;
    if (problem && days >= UNCHECKED_DAYS)
        cli_warn("unable to check for updates to \"%s\" for %ld days: %s", golden->name, days,
                 problem);
}

/* Whoever gives a container its /dev/kvm, as they were told to, must not be left with emulation. */
static bool can_leave_emulation(const struct manifest *manifest)
{
    return manifest->vmm.lacked_kvm && !manifest->is_fork && vmm_check_kvm() == 0;
}

static int is_stale(const struct golden *old, const struct build_options *options)
{
    int stale = can_leave_emulation(&old->manifest)
                    ? -fail(ERROR_GOLDEN, "/dev/kvm can now be opened")
                    : bake_is_stale(old, options);
    int reason = (int)strcspn(error_message(), ";");

    if (stale > 0 && old->manifest.is_fork)
        return fail(ERROR_GOLDEN,
                    "%.*s, and rebuilding the fork \"%s\" would lose its state; fork a clone again",
                    reason, error_message(), old->name);
    if (stale > 0)
        cli_warn("rebuilding \"%s\": %.*s", old->name, reason, error_message());
    if (stale == 0)
        warn_if_long_unchecked(old, options);
    return stale;
}

const char *default_image(void)
{
    const char *folder = getenv("FCVM_IMAGE");
    return folder && *folder ? folder : NULL;
}

static int choose_options(struct build_options *options, const cJSON *recorded, const cJSON *given)
{
    AUTO_JSON cJSON *wanted = json_copy(given);

    if (default_image() && json_get(given, "package") && !json_get(given, "image"))
        return fail(ERROR_USAGE, "--package cannot change the guest in $FCVM_IMAGE; give it to "
                                 "\"fc-golden image\", or in GUEST_OPTIONS to \"make image\"");
    if (default_image() && !json_get(given, "image") && !json_get(recorded, "image"))
        json_set_string(wanted, "image", default_image());
    return bake_choose_options(options, recorded, wanted);
}

/* 1 if there is a build to do. Even a damaged golden's options are worth reusing. */
static int plan(const char *name, const cJSON *given, struct build_options *options)
{
    AUTO_GOLDEN struct golden old = {0};
    struct flags flags = {0};
    bool usable = golden_open(&old, name) == 0;

    options_read(flag_table, given, &flags);
    if ((!usable && error_is_shortage()) ||
        choose_options(options, flags.reset ? NULL : old.manifest.options.recorded, given) < 0)
        return -1;
    if (usable && flags.if_stale)
        return is_stale(&old, options);
    if (old.manifest.is_fork)
        cli_warn("\"%s\" is a fork, and the new one will have none of its state", name);
    return 1;
}

static int run(const cJSON *given, const struct strings *operands)
{
    const char *name = named_golden(operands);
    AUTO_BUILD_OPTIONS struct build_options options = {0};
    struct golden golden = {0};
    int wanted = golden_check_name(name) < 0 ? -1 : plan(name, given, &options);

    if (wanted <= 0)
        return wanted;
    golden_collect();
    int result = bake(&golden, name, &options, cli_progress);
    if (result == 0) {
        const char *why = golden.manifest.vmm.why;
        cli_warn("built \"%s\" on %s with %s, because%s%s", name, golden.manifest.vmm.name,
                 golden.manifest.vmm.emulated ? "software emulation, which is slow" : "KVM",
                 strchr(why, ':') ? " of:\n" : " ", why);
        if (bake_shortfall(&golden.manifest))
            cli_warn("its pages will be slower: %s%s", bake_shortfall(&golden.manifest),
                     options.image ? "; an --image of an older fcvm may be the cause" : "");
        if (*golden.manifest.not_packed)
            cli_warn("its clones will take more memory: %s", golden.manifest.not_packed);
        if (!options.image)
            warn_of_old_lists(&options);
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
                                      {build_option_table, image_option_table, flag_table},
                                      0,
                                      1,
                                      run};
