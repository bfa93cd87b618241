#include "bench/attempt.h"

#include "base/text.h"
#include "base/wait.h"
#include "bench/host_browser.h"
#include "bench/record.h"
#include "bench/stats.h"
#include "image/image.h"
#include "job/pipeline.h"

#include <signal.h>
#include <sys/pidfd.h>

enum { OUTPUT_MAX = 256 * MIB };

struct attempt {
    const struct environment *env;
    const struct arm *arm;
    cJSON *line, *request, *result;
    char *output_path, *profile;
    struct buf *output;
    struct pipeline pipeline;
    struct buf listed; /* by `fc-clone ls`, before a prepared clone is taken */
    double clock;      /* when the last stage ended */
    const char *step;
};

static void end_stage(struct attempt *attempt, const char *name, double already_counted)
{
    double now = now_ms();

    json_set_number(json_object(attempt->line, "stages"), name,
                    stats_round(now - attempt->clock - already_counted));
    attempt->clock = now;
}

/* What the programs' own clocks leave out is their start-up, and the pipes between them. */
static int count_stages(struct attempt *attempt)
{
    const cJSON *stage;
    double counted = 0;

    cJSON_ArrayForEach (stage, json_get(attempt->result, "timing")) {
        if (!ends_with(stage->string, "_ms") || !strcmp(stage->string, "total_ms"))
            continue;
        AUTO_FREE char *name = xstrndup(stage->string, strlen(stage->string) - strlen("_ms"));
        json_set_number(json_object(attempt->line, "stages"), name, stage->valuedouble);
        counted += stage->valuedouble;
    }
    end_stage(attempt, "launch", counted);
    if (json_number(attempt->line, "stages.launch", 0) < -1)
        return fail(ERROR_STAGES, "the programs report more time than has passed");
    return 0;
}

static int run_pipeline(struct attempt *attempt, const char *endpoint)
{
    const struct arm_kind *kind = attempt->arm->kind;
    AUTO_FREE char *timeout = xformat("--timeout=%.3f", environment_timeout(attempt->env));
    const char *prepared[] = {ARM_PREPARED_ARGV, NULL};
    const char *clone[] = {"fc-clone", kind->work == WORK_EXEC ? "--keep" : "--usage",
                           kind->browser == BROWSER_BOOTED ? "--cold-boot" : NULL, NULL};
    const char *shot[] = {
        "fc-cdp-shot", "--fail", timeout, "-o", attempt->output_path, endpoint ? "--cdp" : NULL,
        endpoint,      NULL};
    const char *const *stages[] = {kind->browser == BROWSER_PREPARED ? prepared : clone,
                                   kind->work <= WORK_HTML ? shot : NULL, NULL};

    if (pipeline_start(&attempt->pipeline, stages + (kind->browser >= BROWSER_RUNNING),
                       attempt->request) < 0)
        return -1;
    attempt->result = pipeline_line(&attempt->pipeline, environment_deadline(attempt->env));
    attempt->step = json_string(attempt->result, "error.stage", attempt->step);
    return pipeline_check(attempt->result) < 0 ? -1 : count_stages(attempt);
}

static int exec_in_guest(struct attempt *attempt)
{
    AUTO_FREE char *word = random_hex(8);
    const char *argv[] = {
        "fc-clone", "exec", json_string(attempt->result, "clone.id", ""), "--", "echo", word, NULL};

    attempt->step = "exec";
    if (sibling_run(argv, attempt->output, environment_deadline(attempt->env)) < 0)
        return -1;
    end_stage(attempt, "exec", 0);
    return starts_with(buf_text(attempt->output), word)
               ? 0
               : fail(ERROR_CHECK, "the guest's command gave the wrong output");
}

static int check(struct attempt *attempt)
{
    const struct arm_kind *kind = attempt->arm->kind;
    AUTO_IMAGE struct image image = {0};

    attempt->step = "check";
    if (kind->browser == BROWSER_PREPARED && !json_is(attempt->result, "clone.start", "prepared"))
        return fail(ERROR_CHECK, "the clone was not a prepared one");
    if (kind->work > WORK_HTML)
        return json_get(attempt->result, "clone.cdp") ? 0 : fail(ERROR_CHECK, "there is no clone");
    if (file_read(AT_FDCWD, attempt->output_path, OUTPUT_MAX, attempt->output) < 0)
        return -1;
    json_set_number(attempt->line, "bytes", (double)attempt->output->length);
    if (kind->work == WORK_SCREENSHOT)
        return jpeg_codec.decode(attempt->output, 0, &image);
    return memmem(buf_text(attempt->output), attempt->output->length, "</", 2)
               ? 0
               : fail(ERROR_CHECK, "the HTML has no element");
}

static int serve(struct attempt *attempt)
{
    AUTO_FREE char *started = NULL;
    double launched = attempt->clock = now_ms();

    attempt->step = "launch";
    if (attempt->arm->kind->browser == BROWSER_HOST_NEW) {
        if (!(started = host_browser_start(attempt->env, attempt->profile)))
            return -1;
        end_stage(attempt, "browser", 0);
    }
    if (run_pipeline(attempt, started ? started : attempt->arm->endpoint) < 0 ||
        (attempt->arm->kind->work == WORK_EXEC && exec_in_guest(attempt) < 0) || check(attempt) < 0)
        return -1;
    end_stage(attempt, "check", 0);
    json_set_number(attempt->line, "ms", stats_round(attempt->clock - launched));
    if (json_get(attempt->result, "usage")) {
        json_set(attempt->line, "usage", json_copy(json_get(attempt->result, "usage")));
        json_remove(json_get(attempt->line, "usage"), "cpu_ms");
    }
    return 0;
}

static int prepare(struct attempt *attempt)
{
    attempt->step = "prepare";
    if (arm_fill(attempt->env, attempt->request) < 0)
        return -1;
    return sibling_run((const char *[]){"fc-clone", "ls", NULL}, &attempt->listed,
                       environment_deadline(attempt->env));
}

/* A prepared clone's keeper is older than the request, so the tree would not wait for it. */
static int await_prepared(struct attempt *attempt, const char *id, double deadline)
{
    for (char *rest = attempt->listed.data, *text; (text = strsep(&rest, "\n"));) {
        AUTO_JSON cJSON *clone = json_parse(text, strlen(text));
        if (!json_is(clone, "clone.id", id))
            continue;
        AUTO_CLOSE int keeper = pidfd_open(json_int(clone, "clone.keeper_pid", 0), 0);
        return keeper < 0 ? 0 : wait_fd(keeper, POLLIN, deadline);
    }
    return fail(ERROR_LOST, "the clone was not among those that were waiting");
}

static int tear_down(struct attempt *attempt, const struct process_tree *before)
{
    const struct arm_kind *kind = attempt->arm->kind;
    double deadline = environment_deadline(attempt->env);
    const char *id = json_string(attempt->result, "clone.id", "");

    /* Removed and not released: a clone that rendered nothing must not teach the working set. */
    attempt->step = "teardown";
    if ((kind->work > WORK_HTML &&
         sibling_run((const char *[]){"fc-clone", "rm", id, NULL}, NULL, deadline) < 0) ||
        pipeline_wait(&attempt->pipeline, deadline) < 0)
        return -1;
    if (kind->browser == BROWSER_HOST_NEW)
        process_tree_end(before, SIGKILL, deadline);
    if ((kind->browser == BROWSER_PREPARED ? await_prepared(attempt, id, deadline)
                                           : process_tree_await_newcomers(before, deadline)) < 0)
        return -1;
    json_set_number(attempt->line, "teardown_ms", stats_round(now_ms() - attempt->clock));

    /* The next clone's restore is off the clock, but it is part of what this one cost. */
    return kind->browser == BROWSER_PREPARED ? arm_fill(attempt->env, attempt->request) : 0;
}

/* So that a failure does not spoil the next request too. */
static void abandon(struct attempt *attempt, const struct process_tree *before)
{
    AUTO_PROCESS_TREE struct process_tree newcomers = {0};

    json_set(attempt->line, "error", record_error(attempt->step));
    pipeline_close(&attempt->pipeline);
    process_tree_add_newcomers(&newcomers, before);
    for (size_t i = 0; i < newcomers.count; i++)
        if (newcomers.process[i].pid == newcomers.process[i].family)
            kill(newcomers.process[i].pid, SIGTERM);
    if (!pipeline_stopped() && attempt->arm->kind->browser != BROWSER_PREPARED)
        process_tree_await_newcomers(before, environment_deadline(attempt->env));
}

enum account { OWN, SERVERS, REPLAY, IDLE_ARMS, ACCOUNTS };

static enum account account_of(const struct attempt *attempt, const struct arms *arms,
                               const struct process *process)
{
    if (process_tree_has_family(&attempt->env->outside, process->family))
        return REPLAY;
    for (const struct arm *arm = arms->arm; arm < arms->arm + arms->count; arm++)
        if (arm != attempt->arm && process_tree_has_family(&arm->residents, process->family))
            return IDLE_ARMS;
    return process->serves ? SERVERS : OWN;
}

static void count_cpu(struct attempt *attempt, const struct arms *arms,
                      const struct process_tree *before)
{
    AUTO_PROCESS_TREE struct process_tree after = process_tree_take();
    double ms[ACCOUNTS] = {after.reaped_cpu_ms - before->reaped_cpu_ms};

    for (size_t i = 0; i < after.count; i++)
        ms[account_of(attempt, arms, &after.process[i])] += after.process[i].cpu_ms;
    for (size_t i = 0; i < before->count; i++)
        ms[account_of(attempt, arms, &before->process[i])] -= before->process[i].cpu_ms;
    double others = after.host_cpu_ms - before->host_cpu_ms;
    for (int i = 0; i < ACCOUNTS; i++)
        others -= ms[i];
    json_set(attempt->line, "cpu",
             json_make("{'ms':%f,'servers_ms':%f,'replay_ms':%f,'others_ms':%f}",
                       stats_round(ms[OWN] + ms[SERVERS]), stats_round(ms[SERVERS]),
                       stats_round(ms[REPLAY]), round(MAX(others, 0))));
}

cJSON *attempt_make(const struct environment *env, const struct arms *arms, const struct arm *arm,
                    int site, struct buf *picture)
{
    AUTO_JSON cJSON *request = arm_request(arm, env, cJSON_GetArrayItem(env->requests, site));
    AUTO_FREE char *path =
        environment_path(env, arm->kind->work == WORK_HTML ? "page.html" : "page.jpg");
    AUTO_FREE char *profile = environment_path(env, "profile");
    struct attempt attempt = {.env = env,
                              .arm = arm,
                              .line = json_make("{'arm':%s,'site':%d}", arm->kind->name, site),
                              .request = request,
                              .output_path = path,
                              .profile = profile,
                              .output = picture};

    bool ready = arm->kind->browser != BROWSER_PREPARED || prepare(&attempt) == 0;
    AUTO_PROCESS_TREE struct process_tree before = process_tree_take();
    if (ready && serve(&attempt) == 0 && tear_down(&attempt, &before) == 0)
        count_cpu(&attempt, arms, &before);
    else
        abandon(&attempt, &before);
    if (arm->kind->work != WORK_SCREENSHOT || json_get(attempt.line, "error"))
        buf_free(picture);
    pipeline_close(&attempt.pipeline);
    buf_free(&attempt.listed);
    cJSON_Delete(attempt.result);
    unlink(path);
    remove_tree(AT_FDCWD, profile);
    return attempt.line;
}
