#include "commands.h"

#include "base/wait.h"
#include "clone/control_client.h"

enum { TEARDOWN_SECONDS = 120 };

static int run(const cJSON *options, const struct strings *ids)
{
    int status = STATUS_OK;

    (void)options;
    for (size_t i = 0; i < ids->count; i++) {
        AUTO_FREE char *id = control_find(ids->item[i]);
        AUTO_CLOSE int keeper = id ? control_ask(id, json_make("{'ask':'rm'}"), NULL) : -1;
        AUTO_JSON cJSON *done =
            keeper < 0 ? NULL : message_receive(keeper, NULL, deadline_in(TEARDOWN_SECONDS));
        if (!done && error_code() != ERROR_LOST) {
            cli_warn("%s", error_message());
            status = STATUS_FAILED;
        }
    }
    return status;
}

const struct command command_rm = {"rm",
                                   "ID...",
                                   "Destroys clones, and returns when they are gone.",
                                   "  fc-clone rm \"$id\"\n",
                                   {0},
                                   1,
                                   ANY_NUMBER,
                                   run};
