/* The filter. */
#include "commands.h"
#include "worker.h"

#include "base/thread.h"
#include "clone/prepared_pool.h"

static const struct option_spec options[] = {
    {"jobs", 'j', OPTION_INTEGER, "N", "clones alive at once (default: by cores and memory)", 1,
     16384},
    {"keep", 0, OPTION_FLAG, NULL, "keep each clone until `fc-clone rm` or --ttl"},
    {"keep-failed", 0, OPTION_FLAG, NULL, "keep the clones whose request failed"},
    {"ttl", 0, OPTION_DURATION, "TIME", "end each clone this long after its line", 0.001, 1e9},
    {"usage", 0, OPTION_FLAG, NULL, "have fc-cdp-shot report CPU, private memory and faults"},
    {"cold-boot", 0, OPTION_FLAG, NULL, "boot instead of restoring: a baseline for benchmarks"},
    {"fill", 0, OPTION_FLAG, NULL, "take no clone; pass each line on once --prepared are waiting"},
    {"server", 0, OPTION_TEXT, "NAME", NULL},
    {PREPARED_POOL_PREPARE_FLAG, 0, OPTION_FLAG, NULL, NULL},
    {0}};

/* The most that one clone has, with its keeper, its network and its fc-cdp-shot, besides vCPUs. */
enum { TASKS_FOR_A_CLONE = 16 };

/* An emulated guest keeps all its vCPUs busy. A clone is reckoned to dirty half its memory. */
size_t default_jobs(const char *name, int sharing)
{
    AUTO_GOLDEN struct golden golden = {0};
    struct cgroup_room room = own_cgroup_room();
    long cores = (long)MIN(cpu_count(), room.cpus + 0.5);
    double free_bytes = (double)file_number("/proc/meminfo", "MemAvailable:", 0) * KIB;

    golden_open(&golden, name);
    int vcpus = MAX(json_int(golden.manifest, "options.vcpus", 1), 1);
    if (json_is(golden.manifest, "vmm.accel", "tcg"))
        cores /= vcpus;
    double fit = MIN(free_bytes, room.memory_bytes) / MIB /
                 MAX(json_number(golden.manifest, "options.memory", 1024) / 2, 1);
    fit = MIN(fit, room.tasks / (TASKS_FOR_A_CLONE + vcpus));
    return (size_t)MAX(MIN((double)(MAX(cores, 1) * sharing), fit), 1);
}

static int run(const cJSON *given, const struct strings *operands)
{
    if (json_get(given, "server"))
        return prepared_pool_serve(json_string(given, "server", ""));
    if (json_true(given, PREPARED_POOL_PREPARE_FLAG))
        return prepared_wait();
    if (json_true(given, "fill") && !prepared_are_wanted(given))
        return fail(ERROR_USAGE, "--fill needs --prepared or --linger");
    own_cgroup_divide();
    size_t jobs = json_get(given, "jobs") ? (size_t)json_int(given, "jobs", 1)
                                          : default_jobs(GOLDEN_DEFAULT, 1);

    return stage_run(
        &(struct stage){.step = "clone", .jobs = jobs, .detached = true, .work = worker_run}, given,
        operands);
}

const struct command command_restore = {
    NULL,
    "[OPTION...] [URL|FILE...]",
    "Restores a fresh microVM, with Chromium ready, for each request.",
    "  fc-clone https://example.com | fc-cdp-shot -o page.jpg\n"
    "  fc-clone -j 8 --urls urls.txt | fc-cdp-shot -d out > results.jsonl\n"
    "  id=$(fc-clone --keep about:blank | jq -r .clone.id); fc-clone exec \"$id\" -- ps\n",
    {options, prepared_options, machine_options, reader_options, batch_options},
    0,
    ANY_NUMBER,
    run};
