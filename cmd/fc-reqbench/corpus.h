/* The commands that record, replay and check a corpus. See fcvm-corpus(7). */
#pragma once

#include "cli/cli.h"

extern const struct command command_capture, command_replay, command_fidelity;

/* Hidden, and listed like the others: it is what service_connect() runs. */
extern const struct command command_replay_server;
