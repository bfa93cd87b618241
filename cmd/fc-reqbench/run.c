/* fc-reqbench run: requests one at a time, the arms shuffled among each other. */
#include "commands.h"

#include "base/text.h"
#include "bench/attempt.h"
#include "bench/host_browser.h"
#include "bench/recorder.h"
#include "bench/replay_audit.h"
#include "bench/stats.h"
#include "image/image.h"
#include "measure.h"

#define DEFAULT_ARMS "screenshot,html,no-render"

enum { REQUESTS = 200, WARMUPS = 2, THUMBNAIL_WIDTH = 240, THUMBNAIL_QUALITY = 60 };

static const struct option_spec options[] = {
    {"requests", 'n', OPTION_INTEGER, "N", "measured requests in each arm (default 200)", 1, 1e6},
    {"arms", 0, OPTION_TEXT, "ARM[:N],...", "default: " DEFAULT_ARMS "; or all"},
    {"warmups", 0, OPTION_INTEGER, "N", "unmeasured requests in each arm, first (default 2)", 0,
     1e4},
    {"seed", 0, OPTION_INTEGER, "N", "for the order of requests (default: a random one)", 0,
     INT32_MAX},
    {0}};

struct turn {
    const struct arm *arm;
    int site;
    bool warmup;
};

struct run {
    struct environment env;
    struct arms arms;
    struct turn *turns;
    struct progress progress;
    bool *pictured; /* by site */
    uint64_t seed;
};

/* Every arm goes round the sites in the same order, so that arms of one size see the same pages. */
static void schedule(struct run *run, int warmups)
{
    size_t first = run->progress.total, *count = &run->progress.total;
    int sites = cJSON_GetArraySize(run->env.requests);

    for (const struct arm *arm = run->arms.arm; arm < run->arms.arm + run->arms.count; arm++) {
        int turns = warmups ? warmups : arm->count;
        run->turns = xrealloc(run->turns, (*count + (size_t)turns) * sizeof *run->turns);
        for (int i = 0; i < turns; i++)
            run->turns[(*count)++] = (struct turn){arm, i % sites, warmups > 0};
    }
    for (size_t i = first + 1; i < *count; i++) {
        size_t other = first + seeded_below(&run->seed, i - first + 1);
        struct turn moved = run->turns[i];
        run->turns[i] = run->turns[other];
        run->turns[other] = moved;
    }
}

static int keep_thumbnail(struct run *run, const struct turn *turn, const struct buf *picture)
{
    AUTO_BUF struct buf small = {0};

    if (!picture->length || run->pictured[turn->site] ||
        (run->env.golden.manifest.document && turn->arm->kind->browser >= BROWSER_HOST_WARM) ||
        image_thumbnail(&jpeg_codec, picture, THUMBNAIL_WIDTH, 1, THUMBNAIL_QUALITY, &small) < 0)
        return 0;
    run->pictured[turn->site] = true;
    AUTO_FREE char *text = base64_encode(small.data, small.length);
    return recorder_add(&run->env, "thumbnail",
                        json_make("{'site':%d,'jpeg':%s}", turn->site, text));
}

static int take_turn(struct run *run, const struct turn *turn)
{
    AUTO_FREE char *what = xformat("%s%s of page %d", turn->warmup ? "warm-up " : "",
                                   turn->arm->kind->name, turn->site + 1);
    AUTO_BUF struct buf picture = {0};

    progress_show(&run->progress, what);
    AUTO_JSON cJSON *line = attempt_make(&run->env, &run->arms, turn->arm, turn->site, &picture);
    if (measure_go_on() < 0)
        return -1;
    if (turn->warmup)
        json_set(line, "warmup", cJSON_CreateTrue());
    progress_count(&run->progress, line, what);
    return recorder_add(&run->env, "attempt", TAKE(line)) < 0 ? -1
                                                              : keep_thumbnail(run, turn, &picture);
}

static int set_up(struct run *run, const cJSON *given, const struct strings *pages)
{
    int requests = json_int(given, "requests", REQUESTS);
    int warmups = json_int(given, "warmups", WARMUPS);
    bool clones = false, host = false;
    uint32_t seed;

    random_bytes(&seed, sizeof seed);
    run->seed = (uint64_t)json_int(given, "seed", (int)(seed >> 1));
    AUTO_JSON cJSON *settings =
        json_make("{'requests':%d,'warmups':%d,'seed':%d}", requests, warmups, (int)run->seed);
    if (arms_add(&run->arms, json_string(given, "arms", DEFAULT_ARMS), requests) < 0)
        return -1;
    for (const struct arm *arm = run->arms.arm; arm < run->arms.arm + run->arms.count; arm++) {
        json_set_number(json_object(settings, "arms"), arm->kind->name, arm->count);
        *(arm->kind->browser >= BROWSER_HOST_WARM ? &host : &clones) = true;
    }
    AUTO_FREE char *version = host ? host_browser_version() : NULL;
    if ((host && !version) || environment_open(&run->env, given, pages, clones) < 0)
        return -1;
    if (version)
        json_set_string(settings, "host_chromium", version);
    for (size_t i = 0; i < run->arms.count; i++)
        if (arm_set_up(&run->arms.arm[i], &run->env) < 0)
            return -1;
    if (warmups)
        schedule(run, warmups);
    schedule(run, 0);
    run->pictured = xalloc((size_t)cJSON_GetArraySize(run->env.requests) * sizeof(bool));
    return recorder_begin(&run->env, "run", TAKE(settings), 1);
}

static int perform(struct run *run)
{
    if (replay_audit_dns(&run->env, "before") < 0)
        return -1;
    for (size_t i = 0; i < run->progress.total; i++)
        if (take_turn(run, &run->turns[i]) < 0)
            return -1;
    if (replay_audit_dns(&run->env, "after") < 0 || replay_audit_answers(&run->env) < 0 ||
        recorder_end(&run->env) < 0)
        return -1;
    return run->progress.failed ? STATUS_FAILED : STATUS_OK;
}

static int measure(const cJSON *given, const struct strings *pages)
{
    struct run run = {0};
    int status = set_up(&run, given, pages) < 0 ? -1 : perform(&run);

    arms_free(&run.arms);
    free(run.turns);
    free(run.pictured);
    environment_close(&run.env);
    return status;
}

static int start(const cJSON *given, const struct strings *pages)
{
    return measure_guarded(measure, given, pages);
}

const struct command command_run = {
    "run",
    "[OPTION...] -o DIR [URL|FILE...]",
    "Times requests, from launch to checked result, and counts their CPU.",
    "  fc-reqbench run -n 200 -o out --corpus corpus\n"
    "  fc-reqbench run -n 20 -o out --arms screenshot,running,host-warm ./page.html\n",
    {options, environment_options, environment_page_options},
    0,
    ANY_NUMBER,
    start};
