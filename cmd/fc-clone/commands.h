/* fc-clone's commands, each in the file of its name. */
#pragma once

#include "cli/cli.h"

extern const struct command command_restore, command_ls, command_exec, command_cp, command_logs,
    command_watch, command_rm, command_serve;
