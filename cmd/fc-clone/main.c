#include "commands.h"

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {
        &command_restore, &command_ls, &command_exec,  &command_cp, &command_logs,
        &command_watch,   &command_rm, &command_serve, NULL};

    (void)argc;
    return cli_main("fc-clone", commands, argv);
}
