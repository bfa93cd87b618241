#pragma once

#include "cli/cli.h"

enum { STATUS_REFUSED = 5 };

extern const struct command command_capture, command_replay, command_fidelity, command_run,
    command_memory, command_load, command_analyze, command_report;

/* Hidden, and listed like the others: it is what service_connect() runs. */
extern const struct command command_replay_server;
