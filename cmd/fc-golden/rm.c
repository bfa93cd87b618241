#include "commands.h"

#include "golden/store.h"

static int run(const cJSON *options, const struct strings *names)
{
    int status = STATUS_OK;

    (void)options;
    for (size_t i = 0; i < names->count; i++) {
        if (golden_remove(names->item[i]) < 0) {
            cli_warn("%s", error_message());
            status = (int)error_status(error_code());
        }
    }
    golden_collect();
    return status;
}

const struct command command_rm = {"rm",
                                   "NAME...",
                                   "Removes goldens. Their running clones finish.",
                                   "  fc-golden rm news\n",
                                   {0},
                                   1,
                                   ANY_NUMBER,
                                   run};
