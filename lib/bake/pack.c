/*
 * The pages that every clone writes lie among pages that none does, so blocks that are copied whole
 * would be half waste. Trial clones show which pages those are. Then a clone whose browser is still
 * frozen moves them together, and is saved in the place of the draft.
 */
#include "bake/steps.h"

#include "base/sparse.h"
#include "base/wait.h"
#include "golden/store.h"
#include "mem/private_pages.h"

struct packing {
    struct golden *loose, *packed;
    const struct warm_site *site;
    bool rich;
    struct buf pages; /* as FRAME_PACK has them */
};

static int restore(struct machine *machine, struct machine_order *order,
                   const struct packing *packing)
{
    double since = now_ms();

    if (step_reopen(packing->loose) < 0 || mem_settings_read(&order->mem, NULL, packing->loose) < 0)
        return -1;
    order->mem.no_prefault = true;
    order->mem.linger = 1;
    return machine_restore(machine, order, &since);
}

static int find_written(void *context, void *written)
{
    const struct packing *packing = context;
    AUTO_MACHINE_ORDER struct machine_order order = {packing->loose,
                                                     .net = warm_site_network(packing->site)};
    struct machine machine = {0};
    bool failed = restore(&machine, &order, packing) < 0 || machine_wake(&machine) < 0 ||
                  warm_trial(&machine.channel, machine.standby, packing->site, packing->rich,
                             deadline_in(STEP_SECONDS)) < 0 ||
                  private_pages_mark(machine.vm.process.pid, machine.regions, written) < 0;

    return step_conclude(&machine, failed ? fail_context("a trial clone failed") : 0, false);
}

/* What only the rich page writes comes last, in blocks that only such pages will have copied. */
static int list_pages(struct packing *packing)
{
    size_t count = (size_t)packing->loose->manifest.options.memory_mib * MIB / PAGE;
    AUTO_FREE bool *listed = xalloc(count), *written = xalloc(count);

    for (int trial = 0; trial < 2; trial++) {
        packing->rich = trial;
        if (step_in_child(find_written, packing, written, count) < 0)
            return -1;
        for (uint32_t page = 0; page < count && packing->pages.length < FRAME_PAYLOAD_MAX; page++) {
            if (written[page] && !listed[page])
                buf_add(&packing->pages, &page, sizeof page);
            listed[page] |= written[page];
        }
    }
    return 0;
}

static int pack_and_save(void *context, void *unused)
{
    const struct packing *packing = context;
    AUTO_MACHINE_ORDER struct machine_order order = {packing->loose,
                                                     .net = warm_site_network(packing->site)};
    AUTO_FDS struct fds files = {0};
    struct machine machine = {0};

    (void)unused;
    bool failed = step_reopen(packing->packed) < 0 ||
                  step_create_files(packing->packed, &files) < 0 ||
                  restore(&machine, &order, packing) < 0 ||
                  channel_call_with(&machine.channel, FRAME_PACK, &packing->pages,
                                    deadline_in(STEP_SECONDS)) < 0 ||
                  machine_save(&machine, packing->loose, &files) < 0;
    return step_conclude(&machine, failed ? fail_context("cannot pack the guest's pages") : 0,
                         false);
}

int step_pack(struct golden *draft, const struct warm_site *site, void (*progress)(const char *))
{
    AUTO_GOLDEN struct golden packed = {0};
    struct packing packing = {draft, &packed, site};

    progress("packing the pages that clones write");
    bool failed = list_pages(&packing) < 0 || golden_draft(&packed, draft->name) < 0 ||
                  step_in_child(pack_and_save, &packing, NULL, 0) < 0 ||
                  step_inherit(&packed, draft) < 0;
    buf_free(&packing.pages);
    if (failed)
        return -1;
    struct golden loose = *draft;
    *draft = packed;
    packed = loose;
    return 0;
}
