/* fc-reqbench memory: clones, and the host's browsers, added one at a time. */
#include "commands.h"

#include "bench/density.h"
#include "bench/host_browser.h"
#include "bench/recorder.h"
#include "measure.h"

enum { BROWSERS = 8, ROUNDS = 2 };

static const struct option_spec options[] = {
    {"browsers", 'n', OPTION_INTEGER, "N", "go up to N at once (default 8)", 2, 10000},
    {"rounds", 0, OPTION_INTEGER, "N", "times to start again from none (default 2)", 1, 1000},
    {"only", 0, OPTION_CHOICE, "clones|host", "measure one side"},
    {0}};

static int climb(const struct environment *env, bool clones, struct progress *progress)
{
    struct density density;
    int result = 0;

    density_begin(&density, env, clones);
    for (int n = 1; result == 0 && n <= json_int(env->given, "browsers", BROWSERS); n++) {
        AUTO_FREE char *what = xformat("%s %d", clones ? "clone" : "host browser", n);
        progress_show(progress, what);
        AUTO_JSON cJSON *point = density_add(&density);
        bool failed = json_get(point, "error");
        if ((result = measure_go_on()) < 0)
            break;
        progress_count(progress, point, what);
        result = recorder_add(env, "point", TAKE(point));
        if (failed)
            break;
    }
    density_end(&density);
    return result < 0 ? -1 : 0;
}

static int measure(const cJSON *given, const struct strings *pages)
{
    bool clones = !json_is(given, "only", "host"), host = !json_is(given, "only", "clones");
    int browsers = json_int(given, "browsers", BROWSERS);
    int rounds = json_int(given, "rounds", ROUNDS);
    struct progress progress = {(size_t)browsers * (size_t)rounds * (clones + host)};
    AUTO_FREE char *version = host ? host_browser_version() : NULL;
    AUTO_ENVIRONMENT struct environment env = {0};

    if ((host && !version) || environment_open(&env, given, pages, clones) < 0 ||
        recorder_begin(
            &env, "memory",
            json_make("{'browsers':%d,'rounds':%d,'host_chromium':%s}", browsers, rounds, version),
            1) < 0)
        return -1;
    for (int round = 0; round < rounds; round++)
        if ((clones && climb(&env, true, &progress) < 0) ||
            (host && climb(&env, false, &progress) < 0))
            return measure_go_on() < 0 ? -1 : fail_context("round %d", round + 1);
    return recorder_end(&env) < 0 ? -1 : progress.failed ? STATUS_FAILED : STATUS_OK;
}

static int start(const cJSON *given, const struct strings *pages)
{
    return measure_guarded(measure, given, pages);
}

const struct command command_memory = {
    "memory",
    "[OPTION...] -o DIR [URL|FILE...]",
    "Measures the memory of N clones against N of the host's browsers.",
    "  fc-reqbench memory -n 16 -o out ./page.html\n",
    {options, environment_options, environment_page_options},
    0,
    ANY_NUMBER,
    start};
