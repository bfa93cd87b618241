#include "commands.h"

#include "bake/bake.h"
#include "clone/control_client.h"
#include "golden/store.h"

static const struct option_spec options[] = {
    {"keep-tabs", 0, OPTION_FLAG, NULL,
     "leave its tabs open; their Math.random repeats in every clone"},
    {0}};

static int run(const cJSON *given, const struct strings *operands)
{
    struct golden golden = {0};
    AUTO_FREE char *id = control_find(operands->item[0]);
    AUTO_CLOSE int hold = id ? control_hold(id) : -1;

    if (hold < 0)
        return -1;
    int result =
        bake_fork(&golden, id, operands->item[1], json_true(given, "keep_tabs"), cli_progress);
    golden_close(&golden);
    golden_collect();
    return result;
}

const struct command command_fork = {
    "fork",
    "[OPTION...] ID NAME",
    "Makes a golden from a live clone, which goes on running.",
    "  fc-golden fork \"$id\" member\n"
    "  fc-golden use member --urls urls.txt | fc-clone | fc-cdp-shot -d out\n",
    {options},
    2,
    2,
    run};
