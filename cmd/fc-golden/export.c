#include "commands.h"

#include "golden/transfer.h"

static int run(const cJSON *options, const struct strings *operands)
{
    AUTO_GOLDEN struct golden golden = {0};

    (void)options;
    if (golden_open(&golden, operands->count > 1 ? operands->item[0] : GOLDEN_DEFAULT) < 0)
        return -1;
    return golden_export(&golden, operands->item[operands->count - 1], cli_progress);
}

const struct command command_export = {"export",
                                       "[NAME] FOLDER",
                                       "Writes a golden as files for any static HTTP server.",
                                       "  fc-golden export news /var/www/goldens/news\n",
                                       {0},
                                       1,
                                       2,
                                       run};
