#include "commands.h"

#include "base/service.h"
#include "clone/control_client.h"

static int run(const cJSON *options, const struct strings *operands)
{
    static const char *const columns[] = {
        "ID=clone.id",        "STATE=clone.state", "AGE=clone.age_s",
        "GOLDEN=golden.name", "VMM=clone.vmm",     "PID=clone.pid",
        "LEASE=lease.name",   "URL=url",           NULL};
    AUTO_JSON cJSON *clones = service_ask_all(CLONE_SOCKET_PREFIX, json_make("{'ask':'describe'}"));

    (void)options, (void)operands;
    return clones ? cli_list(clones, columns) : -1;
}

const struct command command_ls = {
    "ls",
    "",
    "Lists the live clones: a table on a terminal, else their descriptors.",
    "  fc-clone ls | jq -r .clone.id | xargs fc-clone rm\n",
    {0},
    0,
    0,
    run};
