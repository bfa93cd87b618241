/*
 * native warm|as-is URL FILE [FLAG...] [-- OPTION...]: starts the guest's browser on this host with
 * these flags, brings it to the state that a golden holds, and takes one shot with these options of
 * fc-cdp-shot's; as-is is warm, with no settling. It prints the shot's time, and the CPU of the
 * browser and of itself. It is for benchmarks alone: there is no VM here, so the page must be one
 * that is trusted.
 */
#include "bake/browser.h"
#include "bake/warm.h"
#include "base/file.h"
#include "base/wait.h"
#include "bench/process_tree.h"
#include "shot/make_standby_tab.h"
#include "shot/shot.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

enum { WAIT_SECONDS = 120, QUIET_MS = 100, IDLE_CPU_MS = 8, SETTLE_SECONDS = 5 };

static struct {
    int to, from;
    struct buf out, in;
} browser;

static void queue(void *unused, const char *text, size_t length)
{
    (void)unused;
    buf_add(&browser.out, text, length + 1);
}

static int exchange(void *unused, double deadline)
{
    (void)unused;
    if (write_all(browser.to, browser.out.data, browser.out.length, deadline) < 0)
        return -1;
    buf_drop(&browser.out, browser.out.length);
    ssize_t got = wait_read(browser.from, &browser.in, deadline);
    return got == 0 ? fail(ERROR_CRASHED, "the browser ended") : (int)MIN(got, 0);
}

static const struct cdp_wire wire = {queue, exchange, &browser.in, NULL};

static int start(char **flags)
{
    AUTO_STRINGS struct strings theirs = {0};
    int to[2], from[2];
    struct child child;

    strings_add(&theirs, xstrdup("--host-resolver-rules=MAP * 127.0.0.1"));
    for (; *flags && strcmp(*flags, "--") != 0; flags++)
        strings_add(&theirs, xstrdup(*flags));
    AUTO_STRINGS struct strings argv = browser_argv("chromium-headless-shell", &theirs);
    browser_allow_on_demand(&argv);
    if (pipe2(to, O_CLOEXEC) < 0 || pipe2(from, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    browser.to = to[1];
    browser.from = from[0];
    int result = child_start(
        &child, &(struct child_plan){
                    .argv = argv.item, .fds = (int[]){-1, -1, -1, to[0], from[1]}, .fd_count = 5});
    close(to[0]);
    close(from[1]);
    return result;
}

/* A golden's browser has long been idle. No event says so, and this is outside the measurement. */
static double await_quiet(void)
{
    double deadline = deadline_in(SETTLE_SECONDS);
    double before, cpu = process_tree_cpu_ms();

    do {
        before = cpu;
        wait_any(NULL, 0, now_ms() + QUIET_MS);
        cpu = process_tree_cpu_ms();
    } while (cpu - before > IDLE_CPU_MS && now_ms() < deadline);
    return cpu;
}

static int read_options(char **argv, struct shot_settings *settings)
{
    AUTO_JSON cJSON *given = cJSON_CreateObject();
    AUTO_STRINGS struct strings operands = {0};

    settings->capture.as_is = strcmp(argv[1], "warm") != 0;
    while (*argv && strcmp(*argv, "--") != 0)
        argv++;
    if (!*argv)
        return 0;
    if (options_parse((const struct option_spec *[]){shot_options, NULL}, argv, given, &operands) <
        0)
        return -1;
    return operands.count ? fail(ERROR_USAGE, "%s is not an option", *operands.item)
                          : shot_settings_apply(settings, given, SHOT_FROM_COMMAND_LINE);
}

static int measure(struct cdp *cdp, const struct standby_tab *standby,
                   struct shot_settings *settings, char **argv, double deadline)
{
    AUTO_JSON cJSON *descriptor = json_make("{'url':%s}", argv[2]);
    AUTO_SHOT struct shot shot = {cdp,     descriptor,          settings, standby->target,
                                  standby, .deadline = deadline};
    double others = await_quiet(), own = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
    double began = shot.clock = now_ms();

    if (shot_take(&shot) < 0)
        return -1;
    double ms = now_ms() - began;
    own = clock_ms(CLOCK_PROCESS_CPUTIME_ID) - own;
    AUTO_JSON cJSON *result =
        json_make("{'ms':%f,'cpu_ms':%f,'timing':%j}", ms, own + process_tree_cpu_ms() - others,
                  json_get(descriptor, "timing"));
    if (settings->cache)
        json_set(result, "cache", json_copy(json_get(descriptor, "shot.cache")));
    AUTO_FREE char *line = json_print(result);
    puts(line);
    return file_replace(AT_FDCWD, argv[3], shot.output[FORMAT_JPEG].data,
                        shot.output[FORMAT_JPEG].length, 0666);
}

static int run(char **argv)
{
    double deadline = deadline_in(WAIT_SECONDS);
    AUTO_WARM_SITE struct warm_site site = {0};
    AUTO_CDP struct cdp cdp;
    AUTO_SHOT_SETTINGS struct shot_settings settings = shot_settings_default();
    struct standby_tab standby;

    cdp_open(&cdp, wire);
    if (read_options(argv, &settings) < 0 || warm_site_start(&site) < 0 || start(argv + 4) < 0 ||
        warm_browser(wire, &site, deadline) < 0 || warm_close_tabs(&cdp, deadline) < 0)
        return -1;
    await_quiet();
    /* No agent hides the flags from the ordinary tab here, so that would not be idle as a guest's
     * is. */
    if (shot_make_standby(&cdp, true, &standby, deadline) < 0 ||
        shot_make_twin(&cdp, &standby, deadline) < 0 ||
        cdp_do(&cdp, NULL, "Target.closeTarget", json_make("{'targetId':%s}", standby.target),
               deadline) < 0)
        return -1;
    return measure(&cdp, &standby, &settings, argv, deadline);
}

int main(int argc, char **argv)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int result =
        argc < 4 ? fail(ERROR_USAGE, "usage: native warm|as-is URL FILE [FLAG...] [-- OPTION...]")
                 : run(argv);

    if (result < 0)
        fprintf(stderr, "native: %s\n", error_message());
    process_tree_end(&(struct process_tree){0}, SIGKILL, deadline_in(WAIT_SECONDS));
    return result < 0;
}
