/* What a machine's owner asks of its browser, before any client does. */
#include "base/wait.h"
#include "clone/close_standby_tab.h"
#include "clone/machine.h"

/* Chromium reads extra roots from this database alone. The script's argument is one certificate. */
#define TRUST                                                                                      \
    "command -v certutil >/dev/null || { echo 'its image lacks libnss3-tools' >&2; exit 1; }; "    \
    "db=/home/browser/.pki/nssdb; "                                                                \
    "[ -d $db ] || { mkdir -p $db; certutil -N --empty-password -d sql:$db; }; "                   \
    "echo \"$1\" >>/etc/ssl/certs/ca-certificates.crt; "                                           \
    "echo \"$1\" | certutil -A -a -t C,, -n \"private $$\" -d sql:$db; "                           \
    "chown -R browser:browser /home/browser"

int machine_start_browser(struct machine *machine, const struct manifest_browser *browser)
{
    STRINGS_EACH (certificate, browser->authorities)
        if (channel_run(&machine->channel, (char *[]){"sh", "-ec", TRUST, "sh", certificate, NULL},
                        deadline_in(machine->answer_seconds)) < 0)
            return fail_context("cannot add the certificates of --ca");
    return channel_call(&machine->channel, FRAME_BROWSER, browser->argv.item,
                        deadline_in(machine->answer_seconds));
}

char *machine_open_tab(struct machine *machine)
{
    const struct standby_tab *standby = TAKE(machine->standby);
    AUTO_CDP struct cdp cdp;

    /* Awaiting any reply drains the events about the standby tab, which no client should see. */
    cdp_open(&cdp, channel_wire(&machine->channel));
    if (standby)
        standby_make_blank(&machine->channel, standby);
    AUTO_JSON cJSON *answer = cdp_call(
        &cdp, NULL, standby ? "Browser.getVersion" : "Target.createTarget",
        standby ? NULL : json_make("{'url':'about:blank'}"), deadline_in(machine->answer_seconds));
    if (!answer) {
        error_prefix("the guest's browser opened no tab");
        return NULL;
    }
    return xstrndup(standby ? standby->target : json_string(answer, "targetId", ""), CDP_ID_MAX);
}

void machine_close_standby(struct machine *machine)
{
    if (machine->standby)
        standby_close(&machine->channel, TAKE(machine->standby));
}
