#include "commands.h"

#include "bake/apt.h"
#include "bake/bake.h"
#include "bake/image.h"

void warn_of_old_lists(const struct build_options *options)
{
    AUTO_FREE char *problem = apt_update_problem(options, &(time_t){0});

    if (problem)
        cli_warn("the guest may lack security updates: %s", problem);
}

static int run(const cJSON *given, const struct strings *operands)
{
    AUTO_BUILD_OPTIONS struct build_options options = {0};

    if (bake_choose_options(&options, NULL, given) < 0 ||
        image_export(operands->item[0], &options, cli_progress) < 0)
        return -1;
    warn_of_old_lists(&options);
    return STATUS_OK;
}

const struct command command_image = {
    "image",
    "[OPTION...] FOLDER",
    "Makes the guest's image alone, for a host that has no apt.",
    "  fc-golden image guest && scp -r guest other: && ssh other fc-golden build --image guest\n",
    {image_option_table},
    1,
    1,
    run};
