/* The filter: each request's worker restores a clone, answers, and stays on as its keeper. */
#include "commands.h"

#include "base/wait.h"
#include "cli/stage.h"
#include "clone/keeper.h"
#include "descriptor/descriptor.h"

#include <sched.h>

enum { COLD_BOOT_SILENCE_SECONDS = 120, CONSOLE_TAIL = 1000 };

static const struct option_spec options[] = {
    {"jobs", 'j', OPTION_INTEGER, "N", "clones alive at once (default: by cores and memory)", 1,
     16384},
    {"keep", 0, OPTION_FLAG, NULL, "keep each clone until `fc-clone rm` or --ttl"},
    {"keep-failed", 0, OPTION_FLAG, NULL, "keep the clones whose request failed"},
    {"ttl", 0, OPTION_DURATION, "TIME", "end each clone this long after its line", 0.001, 1e9},
    {"usage", 0, OPTION_FLAG, NULL, "have fc-cdp-shot report CPU, private memory and faults"},
    {"cold-boot", 0, OPTION_FLAG, NULL, "boot instead of restoring: a baseline for benchmarks"},
    {0}};

static int bring_up(struct keeper *keeper, struct job *job, const struct golden *golden,
                    double *since)
{
    struct machine *machine = &keeper->machine;
    const cJSON *browser = json_get(golden->manifest, "browser");
    bool has_browser = json_get(browser, "argv"), cold = json_true(job->options, "cold_boot");
    struct machine_order order = {golden, job->request, job->options,
                                  descriptor_is_local(job->request) && !keeper->kept};
    AUTO_FREE char *target = NULL;

    if ((cold ? machine_boot(machine, &order, COLD_BOOT_SILENCE_SECONDS, since)
              : machine_restore(machine, &order, since)) < 0 ||
        machine_wake(machine, cold && has_browser ? browser : NULL,
                     has_browser && !keeper->kept ? &target : NULL) < 0)
        return machine_explain(machine);
    if (chdir("/") < 0) /* a keeper must not pin the file system it was started on */
        return fail_errno("cannot leave the working directory");
    if (keeper_open(keeper, job->request, target) < 0)
        return -1;
    if (json_true(job->options, "usage"))
        json_set(json_get(job->request, "clone"), "usage", cJSON_CreateTrue());
    descriptor_time(job->request, "ready_ms", since);
    if (machine->warning)
        job_warn(job, machine->warning);
    if (machine->memory.warning)
        job_warn(job, machine->memory.warning);
    return 0;
}

static void answer_failure(struct job *job, struct machine *machine)
{
    descriptor_fail(job->request, machine->step);
    AUTO_FREE char *console =
        machine->vm.plan.vmm ? vm_console_tail(&machine->vm, CONSOLE_TAIL) : NULL;
    if (console && *console)
        json_set_string(json_get(job->request, "error"), "console", console);
    job_answer(job);
}

static void leave_job(void *job)
{
    job_leave(job);
}

static int work(struct job *job)
{
    double since = now_ms();
    AUTO_GOLDEN struct golden golden = {0};
    struct keeper keeper = {.kept = json_true(job->options, "keep"),
                            .keep_failed = json_true(job->options, "keep_failed"),
                            .ttl = json_number(job->options, "ttl", INFINITY)};

    job->step = "golden";
    if (golden_open_for(&golden, job->request) < 0)
        return -1;
    descriptor_time(job->request, "golden_ms", &since);
    if (bring_up(&keeper, job, &golden, &since) < 0)
        answer_failure(job, &keeper.machine);
    else if (job_answer(job) == 0 && keeper_run(&keeper, leave_job, job) < 0 &&
             !strcmp(error_code(), "unclaimed"))
        job_warn(job, error_message());
    keeper_close(&keeper);
    return 0;
}

/* An emulated guest keeps all its vCPUs busy. A clone is reckoned to dirty half its memory. */
static size_t default_jobs(void)
{
    AUTO_GOLDEN struct golden golden = {0};
    cpu_set_t cpus;

    golden_open(&golden, GOLDEN_DEFAULT);
    long cores = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    if (json_is(golden.manifest, "vmm.accel", "tcg"))
        cores /= MAX(json_int(golden.manifest, "options.vcpus", 1), 1);
    long room = file_number("/proc/meminfo", "MemAvailable:", 0) / 1024 /
                MAX(json_int(golden.manifest, "options.memory", 1024) / 2, 1);
    return (size_t)MAX(MIN(cores, room), 1);
}

static int run(const cJSON *given, const struct names *operands)
{
    size_t jobs = json_get(given, "jobs") ? (size_t)json_int(given, "jobs", 1) : default_jobs();

    return stage_run(&(struct stage){.step = "clone", .jobs = jobs, .detached = true, .work = work},
                     given, operands);
}

const struct command command_restore = {
    NULL,
    "[OPTION...] [URL|FILE...]",
    "Restores a fresh microVM, with Chromium ready, for each request.",
    "  fc-clone https://example.com | fc-cdp-shot -o page.jpg\n"
    "  fc-clone -j 8 --urls urls.txt | fc-cdp-shot -d out > results.jsonl\n"
    "  id=$(fc-clone --keep about:blank | jq -r .clone.id); fc-clone exec \"$id\" -- ps\n",
    {options, machine_options, source_options, batch_options},
    0,
    ANY_NUMBER,
    run};
