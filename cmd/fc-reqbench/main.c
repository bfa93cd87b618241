#include "commands.h"

int main(int argc, char **argv)
{
    static const struct command overview = {
        NULL, "COMMAND [OPTION...]", "Measures what a request costs, on pages that stay the same.",
        "  fc-reqbench run -n 200 -o out --corpus corpus\n"
        "  fc-reqbench analyze out | jq .publishable\n"
        "  fc-reqbench report out\n"};
    static const struct command *const commands[] = {&overview,
                                                     &command_capture,
                                                     &command_replay,
                                                     &command_fidelity,
                                                     &command_run,
                                                     &command_memory,
                                                     &command_load,
                                                     &command_analyze,
                                                     &command_report,
                                                     &command_replay_server,
                                                     NULL};

    (void)argc;
    return cli_main("fc-reqbench", commands, argv);
}
