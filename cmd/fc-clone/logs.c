#include "commands.h"

#include "clone/control_client.h"

#include <stdio.h>

static int run(const cJSON *options, const struct strings *operands)
{
    AUTO_JSON cJSON *log = control_query(operands->item[0], "logs");
    const char *text = json_string(log, "text", "");

    (void)options;
    if (!log)
        return -1;
    return *text && (puts(text) < 0 || fflush(stdout) != 0) ? fail_errno("standard output")
                                                            : STATUS_OK;
}

const struct command command_logs = {"logs",
                                     "ID",
                                     "Prints the end of a clone's console.",
                                     "  fc-clone logs \"$id\" | tail\n",
                                     {0},
                                     1,
                                     1,
                                     run};
