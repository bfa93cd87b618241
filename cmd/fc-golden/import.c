#include "commands.h"

#include "golden/store.h"
#include "golden/transfer.h"

static const struct option_spec options[] = {
    {"lazy", 0, OPTION_FLAG, NULL, "leave its memory there, to be streamed as clones need it"},
    {0}};

static int run(const cJSON *given, const struct strings *operands)
{
    struct golden golden = {0};
    int result = golden_import(&golden, operands->item[0], operands->item[1],
                               json_true(given, "lazy"), cli_progress);

    golden_close(&golden);
    golden_collect();
    return result;
}

const struct command command_import = {
    "import",
    "[--lazy] URL [NAME]",
    "Fetches an exported golden.",
    "  fc-golden import https://files.example/goldens/news --lazy\n",
    {options},
    1,
    2,
    run};
