#include "commands.h"

#include "base/wait.h"
#include "clone/control_client.h"

#include <stdio.h>

enum { ANSWER_SECONDS = 60 };

static int run(const cJSON *options, const struct strings *operands)
{
    AUTO_FREE char *id = control_find(operands->item[0]);
    AUTO_CLOSE int keeper = id ? control_ask(id, json_make("{'ask':'logs'}"), NULL) : -1;
    AUTO_JSON cJSON *log =
        keeper < 0 ? NULL : message_receive(keeper, NULL, deadline_in(ANSWER_SECONDS));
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
