#include "worker.h"

#include "base/wait.h"
#include "descriptor/descriptor.h"

enum { BOOT_SILENCE_SECONDS = 120, CONSOLE_TAIL = 1000 };

/* The standby tab serves once, so it will not do for a line that may be used again. */
static int offer_tab(struct machine *machine, const cJSON *options, char **target)
{
    bool lease = json_true(options, "lease"), once = !lease && !json_true(options, "keep_failed");

    if (json_true(options, "keep") && !lease) {
        machine_close_standby(machine);
        return 0;
    }
    *target = machine->standby && once ? xstrdup(json_string(machine->standby, "target", ""))
                                       : machine_open_tab(machine);
    return *target ? 0 : -1;
}

static int bring_up(struct keeper *keeper, const struct machine_order *order, char **target,
                    double *since)
{
    struct machine *machine = &keeper->machine;
    const cJSON *browser = json_get(order->golden->manifest, "browser");
    bool has_browser = json_get(browser, "argv"), cold = json_true(order->options, "cold_boot");

    if ((cold ? machine_boot(machine, order, BOOT_SILENCE_SECONDS, since)
              : machine_restore(machine, order, since)) < 0 ||
        machine_wake(machine) < 0 ||
        (has_browser && cold && machine_start_browser(machine, browser) < 0) ||
        (has_browser && offer_tab(machine, order->options, target) < 0))
        return machine_explain(machine);
    return keeper_open(keeper);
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

struct holdings {
    struct job *job;
    int *pool;
};

/* A clone that may last for hours must not keep a pool alive, or hold up its refill. */
static void let_go(void *context)
{
    struct holdings *held = context;

    close_fd(held->pool);
    if (!json_true(held->job->options, "lease"))
        job_leave(held->job);
}

void worker_keep(struct keeper *keeper, struct job *job, const char *target, int *pool,
                 double *since)
{
    keeper->kept = json_true(job->options, "keep");
    keeper->keep_failed = json_true(job->options, "keep_failed");
    keeper->ttl = json_number(job->options, "ttl", INFINITY);
    keeper->idle = json_number(job->options, "idle", INFINITY);
    keeper->owner_fd = json_true(job->options, "lease") ? job->channel : -1;
    keeper_assign(keeper, job->request, target);
    if (keeper->owner_fd >= 0)
        close_fd(pool);
    if (json_true(job->options, "usage"))
        json_set(json_get(job->request, "clone"), "usage", cJSON_CreateTrue());
    descriptor_time(job->request, "ready_ms", since);
    if (keeper->machine.warning)
        job_warn(job, keeper->machine.warning);
    if (keeper->machine.memory.warning)
        job_warn(job, keeper->machine.memory.warning);
    if (job_answer(job) == 0 && keeper_run(keeper, let_go, &(struct holdings){job, pool}) < 0 &&
        error_code() == ERROR_UNCLAIMED)
        job_warn(job, error_message());
}

int worker_run(struct job *job)
{
    double since = now_ms();
    AUTO_GOLDEN struct golden golden = {0};
    struct keeper keeper = {.golden = &golden};
    struct machine_order order = {&golden, job->request, job->options,
                                  descriptor_is_local(job->request) &&
                                      !json_true(job->options, "keep")};
    AUTO_FREE char *target = NULL;
    AUTO_CLOSE int pool = -1;

    job->step = "golden";
    if (golden_open_for(&golden, job->request) < 0)
        return -1;
    job->step = "clone";
    if (json_true(job->options, "fill"))
        return prepared_fill(&order);
    descriptor_time(job->request, "golden_ms", &since);
    if (prepared_take(job, &order, since, &pool))
        return 0;
    if (bring_up(&keeper, &order, &target, &since) < 0)
        answer_failure(job, &keeper.machine);
    else
        worker_keep(&keeper, job, target, &pool, &since);
    keeper_close(&keeper);
    return 0;
}
