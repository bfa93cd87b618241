/* The filter. */
#include "commands.h"

#include "cli/stage.h"
#include "clone/capacity.h"
#include "clone/keeper.h"
#include "clone/prepared_pool.h"
#include "lease/files.h"

struct options {
    int jobs;
    char *server;
    bool prepare;
};

#define INTO(member) FIELD(struct options, member)

static const struct option_spec options[] = {
    {"jobs", 'j', OPTION_INTEGER, "N", "clones alive at once (default: by cores and memory)", 1,
     16384, INTO(jobs)},
    {"server", 0, OPTION_TEXT, "NAME", NULL, INTO(server)},
    {PREPARED_POOL_PREPARE_FLAG, 0, OPTION_FLAG, NULL, NULL, INTO(prepare)},
    {0}};

static struct room default_room(size_t unused)
{
    (void)unused;
    return clone_room(clone_capacity(GOLDEN_DEFAULT, 1));
}

static int run(const cJSON *given, const struct strings *operands)
{
    struct clone_settings settings = clone_settings_read(given, false);
    struct options own = {0};

    options_read(options, given, &own);
    if (own.server)
        return prepared_pool_serve(own.server);
    if (own.prepare)
        return keeper_wait_prepared(&lease_files_filter);
    if (settings.fill && !settings.prepared)
        return fail(ERROR_USAGE, "--fill needs --prepared or --linger");
    own_cgroup_divide();
    struct stage stage = {.phase = "clone",
                          .jobs = (size_t)MAX(own.jobs, 1),
                          .room = own.jobs ? clone_room : default_room,
                          .detached = true,
                          .paces = true,
                          .work = keeper_work,
                          .context = &settings};
    return stage_run(&stage, given, operands);
}

const struct command command_restore = {
    NULL,
    "[OPTION...] [URL|FILE...]",
    "Restores a fresh microVM, with Chromium ready, for each request.",
    "  fc-clone https://example.com | fc-cdp-shot -o page.jpg\n"
    "  fc-clone -j 8 --urls urls.txt | fc-cdp-shot -d out > results.jsonl\n"
    "  id=$(fc-clone --keep about:blank | jq -r .clone.id); fc-clone exec \"$id\" -- ps\n",
    {options, clone_filter_options, clone_options, reader_options, batch_options},
    0,
    ANY_NUMBER,
    run};
