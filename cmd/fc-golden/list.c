#include "commands.h"

#include "base/disk_use.h"
#include "golden/store.h"

#include <math.h>

static int run(const cJSON *options, const struct strings *operands)
{
    static const char *const columns[] = {"NAME=name",
                                          "VMM=vmm.name",
                                          "ACCEL=vmm.accel",
                                          "VCPUS=options.vcpus",
                                          "MIB=options.memory",
                                          "DISK=disk_mib",
                                          "SHARED=shared_mib",
                                          "CHROMIUM=browser.version",
                                          "CREATED=created",
                                          "PROBLEM=problem",
                                          NULL};
    AUTO_STRINGS struct strings names = {0};
    AUTO_JSON cJSON *rows = cJSON_CreateArray();

    (void)options, (void)operands;
    if (golden_list(&names) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_GOLDEN struct golden golden = {0};
        bool usable = golden_open(&golden, names.item[i]) == 0 && golden_check(&golden) == 0;
        cJSON *row = cJSON_CreateObject();
        json_merge(row, golden.manifest.document);
        json_set_string(row, "name", names.item[i]);
        json_set_string(row, "problem", usable ? NULL : error_message());
        struct disk_use use =
            golden.folder ? disk_use_of(AT_FDCWD, golden.folder) : (struct disk_use){0};
        json_set_number(row, "disk_mib", ceil(use.own / MIB));
        json_set_number(row, "shared_mib", ceil(use.shared / MIB));
        cJSON_AddItemToArray(rows, row);
    }
    return cli_list(rows, columns);
}

const struct command command_list = {
    "list",
    "",
    "Lists the goldens: a table on a terminal, else their manifests.",
    "  fc-golden list | jq -r 'select(.problem) | .name'\n",
    {0},
    0,
    0,
    run};
