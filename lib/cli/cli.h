/* What every program's main() shares. This folder alone in the library prints, for cmd/. */
#pragma once

#include "base/options.h"

/* A program is a NULL-ended list of these. The first has no name, and runs when none is named. */
struct command {
    const char *name;
    const char *synopsis; /* what follows the name */
    const char *summary;
    const char *examples;
    const struct option_spec *options[7];
    size_t least_operands, most_operands;

    /* Returns an exit status, or -1 to have the last error reported. */
    int (*run)(const cJSON *options, const struct strings *operands);
};

#define ANY_NUMBER SIZE_MAX

/* Handles --help and --version, runs a command, and returns the exit status. */
int cli_main(const char *program, const struct command *const *commands, char **argv);

/* A line on standard error, after the program's name, made safe for a terminal. */
void cli_warn(const char *format, ...) PRINTF(1);

/* A line that the next replaces, shown only on a terminal. "" clears it. */
void cli_progress(const char *text);

/* One line of JSON on standard output. */
int cli_print(const cJSON *json);

/* Prints objects as JSON Lines, or on a terminal as NULL-ended "HEADING=path" columns. */
int cli_list(const cJSON *rows, const char *const *columns);

/* What cli_print() and cli_warn() would write. The caller frees it. */
char *cli_line_text(const cJSON *json);
char *cli_warning_text(const char *message);
