#include "commands.h"

#include "clone/control_client.h"

#include <stdio.h>

static int run(const cJSON *options, const struct strings *operands)
{
    AUTO_JSON cJSON *view = control_query(operands->item[0], "view");

    (void)options;
    if (!view)
        return -1;
    return puts(json_string(view, "url", "")) < 0 || fflush(stdout) != 0
               ? fail_errno("standard output")
               : STATUS_OK;
}

const struct command command_watch = {
    "watch",
    "ID",
    "Prints the URL of a page that shows a clone's tabs live, and can take over.",
    "  fc-clone watch \"$id\"\n",
    {0},
    1,
    1,
    run};
