#pragma once

#include "cli/cli.h"

enum { STATUS_REFUSED = 5 };

extern const struct command command_run, command_memory, command_load, command_analyze,
    command_report;
