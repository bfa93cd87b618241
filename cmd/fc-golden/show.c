#include "commands.h"

static int run(const cJSON *options, const struct strings *operands)
{
    AUTO_GOLDEN struct golden golden = {0};

    (void)options;
    if (golden_open(&golden, named_golden(operands)) < 0)
        return -1;
    json_set_string(golden.manifest.document, "folder", golden.folder);
    json_set(golden.manifest.document, "lazy", cJSON_CreateBool(golden_is_lazy(&golden)));
    return cli_print(golden.manifest.document);
}

const struct command command_show = {"show",
                                     "[NAME]",
                                     "Prints a golden's manifest, and where it is.",
                                     "  fc-golden show | jq .vmm\n",
                                     {0},
                                     0,
                                     1,
                                     run};
