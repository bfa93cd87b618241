/* The steps after a draft's snapshot: trial clones prove it, and record its working set. */
#include "bake/steps.h"

#include "base/wait.h"
#include "golden/store.h"
#include "vmm/mappings.h"

struct trial {
    struct golden *draft;
    const struct warm_site *site;
    int number;
    bool compares; /* the pictures of twins */
};

static int start(struct machine *machine, struct machine_order *order, const struct trial *trial,
                 bool teaches)
{
    double since = now_ms();

    if (step_reopen(trial->draft) < 0 || mem_settings_read(&order->mem, NULL, trial->draft) < 0)
        return -1;
    order->mem.no_prefault = !teaches;
    order->mem.is_trial = true;
    /* Only faults served one by one show exactly which pages a clone needs. */
    if (teaches && trial->number == 0 && vmm_check_userfaultfd() == 0)
        order->mem.mode = MEMORY_COPY;
    return machine_restore(machine, order, &since) < 0 ? -1 : machine_wake(machine);
}

/* The rich page shows what clones may touch; the light one, twice, what they all write. */
static int teach(void *context, void *unused)
{
    const struct trial *trial = context;
    AUTO_MACHINE_ORDER struct machine_order order = {trial->draft,
                                                     .net = warm_site_network(trial->site)};
    bool has_browser = trial->draft->manifest.browser.argv.count;
    struct machine machine = {0};

    (void)unused;
    bool failed = start(&machine, &order, trial, true) < 0 ||
                  (has_browser && warm_trial(&machine.channel, machine.standby, trial->site,
                                             trial->number == 0, deadline_in(STEP_SECONDS)) < 0);
    return step_conclude(&machine, failed ? fail_context("a trial clone failed") : 0, true);
}

/* What a trial clone shows of its warm tab, and of that tab's twin. */
struct proof {
    double numbers[2];
    bool draws_alike;
};

/* It is the first thing that the renderer does, so only its seeds can make two clones differ. */
static int ask_for_number(struct machine *machine, const char *session, double *number)
{
    AUTO_CDP struct cdp cdp;

    cdp_open(&cdp, channel_wire(&machine->channel));
    AUTO_JSON cJSON *reply =
        cdp_call(&cdp, session, "Runtime.evaluate", json_make("{'expression':'Math.random()'}"),
                 deadline_in(STEP_SECONDS));
    *number = json_number(reply, "result.value", -1);
    return reply ? 0 : -1;
}

static int examine(struct machine *machine, const struct trial *trial, struct proof *proof)
{
    const struct standby_tab *standby = machine->standby;

    if (ask_for_number(machine, standby->session, &proof->numbers[0]) < 0)
        return -1;
    if (!standby_tab_has_twin(standby))
        return 0;
    if (ask_for_number(machine, standby->on_demand.session, &proof->numbers[1]) < 0)
        return -1;
    proof->draws_alike =
        trial->compares && warm_twins_draw_alike(&machine->channel, standby, trial->site,
                                                 deadline_in(machine->answer_seconds));
    return 0;
}

static int take_proof(void *context, void *proof)
{
    const struct trial *trial = context;
    AUTO_MACHINE_ORDER struct machine_order order = {trial->draft,
                                                     .net = warm_site_network(trial->site)};
    struct machine machine = {0};
    bool failed = start(&machine, &order, trial, false) < 0 || examine(&machine, trial, proof) < 0;

    return step_conclude(&machine, failed ? fail_context("a trial clone failed") : 0, false);
}

/* A fork's browser has been compared already, as its parent's. */
static int prove(struct trial *trial, bool has_twin)
{
    struct proof first, second;

    if (step_in_child(take_proof, trial, &first, sizeof first) < 0)
        return -1;
    trial->compares = has_twin && !trial->draft->manifest.is_fork;
    if (step_in_child(take_proof, trial, &second, sizeof second) < 0)
        return -1;
    if (first.numbers[0] == second.numbers[0] ||
        (has_twin && first.numbers[1] == second.numbers[1]))
        return STEP_REPEATS;
    return trial->compares && !second.draws_alike ? STEP_MISDRAWS : 0;
}

int step_finish(struct golden *draft, const struct standby_tab *standby,
                const struct warm_site *site, void (*progress)(const char *))
{
    struct trial trial = {draft, site, 0};

    if (step_seal(draft, standby, progress) < 0)
        return -1;
    if (standby->warm) {
        progress("checking that clones have random numbers of their own, and draw right");
        int proof = prove(&trial, standby_tab_has_twin(standby));
        if (proof != 0)
            return proof;
    }
    for (; trial.number < WARM_TRIALS; trial.number++) {
        AUTO_FREE char *text = xformat("recording the working set: trial clone %d of %d",
                                       trial.number + 1, WARM_TRIALS);
        progress(text);
        if (step_in_child(teach, &trial, NULL, 0) < 0)
            return -1;
    }
    AUTO_FREE char *stamp = golden_stamp(draft);
    if (!stamp)
        return -1;
    golden_keep_verdict(draft, stamp, NULL);
    return golden_publish(draft);
}

static int look_for_huge_mappings(void *golden, void *unused)
{
    AUTO_MACHINE_ORDER struct machine_order order = {golden, .net = net_settings_default(),
                                                     .closed = true};
    struct machine machine = {0};
    double since = now_ms();

    (void)unused;
    if (step_reopen(golden) < 0 || mem_settings_read(&order.mem, NULL, golden) < 0)
        return -1;
    order.mem.copy_first = true;
    order.net.pool = 0;
    long long bytes = machine_restore(&machine, &order, &since) < 0 || machine_wake(&machine) < 0
                          ? -1
                          : mappings_count_huge(&machine.vm, machine.regions);
    if (bytes == 0)
        error_set(ERROR_UNSUPPORTED,
                  "a trial clone got none; if memory is fragmented, as root, run: "
                  "sysctl vm.compact_memory=1");
    return step_conclude(&machine, bytes > 0 ? 0 : -1, false);
}

int bake_probe_mappings(struct golden *golden)
{
    return step_in_child(look_for_huge_mappings, golden, NULL, 0);
}
