#include "commands.h"

#include "bake/apt.h"
#include "bake/bake.h"
#include "bake/image.h"

void warn_of_old_lists(const cJSON *settings)
{
    AUTO_FREE char *problem = apt_update_problem(settings, &(time_t){0});

    if (problem)
        cli_warn("the guest may lack security updates: %s", problem);
}

static int run(const cJSON *given, const struct strings *operands)
{
    AUTO_JSON cJSON *settings = bake_settings(NULL, given);

    if (!settings || image_export(operands->item[0], settings, cli_progress) < 0)
        return -1;
    warn_of_old_lists(settings);
    return STATUS_OK;
}

const struct command command_image = {
    "image",
    "[OPTION...] FOLDER",
    "Makes the guest's image alone, for a host that has no apt.",
    "  fc-golden image guest && scp -r guest other: && ssh other fc-golden build --image guest\n",
    {image_options},
    1,
    1,
    run};
