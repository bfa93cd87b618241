#include "commands.h"

const char *named_golden(const struct strings *operands)
{
    return operands->count ? operands->item[0] : GOLDEN_DEFAULT;
}

int main(int argc, char **argv)
{
    static const struct command overview = {
        NULL, "COMMAND [OPTION...]",
        "Makes and manages goldens: snapshots of a VM in which Chromium is warm.",
        "  fc-golden build\n  fc-golden use news --urls urls.txt | fc-clone | fc-cdp-shot -d "
        "out\n"};
    static const struct command *const commands[] = {&overview,       &command_build,
                                                     &command_use,    &command_list,
                                                     &command_show,   &command_verify,
                                                     &command_rm,     &command_gc,
                                                     &command_doctor, &command_fork,
                                                     &command_export, &command_import,
                                                     &command_image,  NULL};

    (void)argc;
    return cli_main("fc-golden", commands, argv);
}
