/* What a machine's owner asks of its browser, before any client does. */
#include "base/wait.h"
#include "clone/machine.h"
#include "clone/standby.h"

enum { ANSWER_SECONDS = 300 };

int machine_start_browser(struct machine *machine, const cJSON *browser)
{
    AUTO_NAMES struct names argv = {0};
    const cJSON *word;

    cJSON_ArrayForEach (word, json_get(browser, "argv"))
        names_add(&argv, xstrdup(cJSON_IsString(word) ? word->valuestring : ""));
    return channel_call(&machine->channel, FRAME_BROWSER, argv.name, deadline_in(ANSWER_SECONDS));
}

char *machine_open_tab(struct machine *machine)
{
    const cJSON *standby = TAKE(machine->standby);
    AUTO_CDP struct cdp cdp;

    /* Any answer comes after what is said about the standby tab, which is no client's business. */
    cdp_open(&cdp, channel_wire(&machine->channel));
    if (standby)
        standby_make_blank(&machine->channel, standby);
    AUTO_JSON cJSON *answer =
        cdp_call(&cdp, NULL, standby ? "Browser.getVersion" : "Target.createTarget",
                 standby ? NULL : json_make("{'url':'about:blank'}"), deadline_in(ANSWER_SECONDS));
    if (!answer) {
        error_prefix("the guest's browser opened no tab");
        return NULL;
    }
    return xstrndup(standby ? json_string(standby, "target", "")
                            : json_string(answer, "targetId", ""),
                    CDP_ID_MAX);
}

void machine_close_standby(struct machine *machine)
{
    if (machine->standby)
        standby_close(&machine->channel, TAKE(machine->standby));
}
