#include "cli/cli.h"

#include "base/text.h"
#include "base/wait.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

static const struct option_spec common_options[] = {
    {"help", 'h', OPTION_FLAG, NULL, "show this help"},
    {"version", 0, OPTION_FLAG, NULL, "show the version"},
    {0}};

static const char *program_name = "fcvm";
static bool stage_progress_shown;

void cli_progress(const char *text)
{
    if (!isatty(STDERR_FILENO) || (!*text && !stage_progress_shown))
        return;
    AUTO_FREE char *safe = text_printable(text, strlen(text));
    stage_progress_shown = *text;
    /* Wrapping is off while it is written, so a long line cannot scroll. */
    fprintf(stderr, "\r\033[K\033[?7l%s\033[?7h", safe);
}

char *cli_warning_text(const char *message)
{
    AUTO_FREE char *safe = text_printable(message, strlen(message));
    return xformat("%s: %s\n", program_name, safe);
}

void cli_warn(const char *format, ...)
{
    char text[8192];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    AUTO_FREE char *line = cli_warning_text(text);
    cli_progress("");
    fputs(line, stderr);
}

static int print_text(const char *text)
{
    cli_progress("");
    if (write_all(STDOUT_FILENO, text, strlen(text), NO_DEADLINE) < 0)
        return fail_context("standard output");
    return 0;
}

char *cli_line_text(const cJSON *json)
{
    AUTO_FREE char *text = json_print(json);
    struct buf line = {0};

    /* JSON leaves the C1 controls bare, and a terminal would obey them. */
    for (const unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] < 0xa0)
            buf_printf(&line, "\\u%04x", *++at);
        else
            buf_add(&line, at, 1);
    }
    buf_add_text(&line, "\n");
    return buf_take(&line);
}

int cli_print(const cJSON *json)
{
    AUTO_FREE char *line = cli_line_text(json);
    return print_text(line);
}

static char *cell(const cJSON *row, const char *column)
{
    size_t heading = strcspn(column, "=");

    if (!row)
        return xstrndup(column, heading);
    const cJSON *value = json_get(row, column + heading + 1);
    AUTO_FREE char *text = !value || cJSON_IsNull(value) ? xstrdup("-")
                           : cJSON_IsString(value)       ? xstrdup(value->valuestring)
                                                         : json_print(value);
    return text_printable(text, MIN(strcspn(text, "\n"), 100));
}

static void add_row(struct buf *table, const cJSON *row, const char *const *columns, int *widths)
{
    for (size_t i = 0; columns[i]; i++) {
        AUTO_FREE char *text = cell(row, columns[i]);
        widths[i] = MAX(widths[i], (int)strlen(text));
        buf_printf(table, "%-*s%s", columns[i + 1] ? widths[i] : 0, text,
                   columns[i + 1] ? "  " : "\n");
    }
}

int cli_list(const cJSON *rows, const char *const *columns)
{
    AUTO_BUF struct buf table = {0};
    const cJSON *row;
    int widths[16] = {0};

    if (!isatty(STDOUT_FILENO)) {
        cJSON_ArrayForEach (row, rows)
            if (cli_print(row) < 0)
                return -1;
        return 0;
    }
    for (int pass = 0; pass < 2; pass++) { /* the first finds the widths */
        buf_free(&table);
        add_row(&table, NULL, columns, widths);
        cJSON_ArrayForEach (row, rows)
            add_row(&table, row, columns, widths);
    }
    return print_text(table.data);
}

static void add_synopsis(struct buf *help, const char *lead, const struct command *command)
{
    buf_printf(help, "%s %s %s%s%s\n", lead, program_name, command->name ? command->name : "",
               command->name ? " " : "", command->synopsis);
}

/* `others` are the commands to list as well, or NULL. */
static int show_help(const struct command *command, const struct command *const *others)
{
    AUTO_BUF struct buf help = {0};

    add_synopsis(&help, "usage:", command);
    buf_printf(&help, "\n%s\n\n", command->summary);
    for (bool first = true; others && *others; others++) {
        if (!(*others)->name || !(*others)->summary)
            continue;
        buf_printf(&help, "%s  %-8s %s\n", first ? "Commands, each with its own --help:\n" : "",
                   (*others)->name, (*others)->summary);
        first = false;
    }
    buf_add_text(&help, ends_with(help.data, "\n\n") ? "Options:\n" : "\nOptions:\n");
    for (const struct option_spec *const *table = command->options; *table; table++)
        options_describe(*table, &help);
    options_describe(common_options, &help);
    buf_printf(&help, "\nExamples:\n%s\nSee %s(1).\n", command->examples, program_name);
    return print_text(help.data);
}

static int run(const struct command *command, const struct command *const *all, char **argv)
{
    const struct option_spec *tables[COUNT(command->options) + 1] = {common_options};
    AUTO_JSON cJSON *options = cJSON_CreateObject();
    AUTO_STRINGS struct strings operands = {0};

    memcpy(tables + 1, command->options, sizeof command->options);
    if (options_parse(tables, argv, options, &operands) < 0)
        return -1;
    if (json_true(options, "help"))
        return show_help(command, command->name ? NULL : all);
    if (json_true(options, "version")) {
        AUTO_FREE char *line = xformat("%s (fcvm) %s\n", program_name, FCVM_VERSION);
        return print_text(line);
    }
    if (!command->run)
        return operands.count ? fail(ERROR_USAGE, "unknown command \"%s\"", operands.item[0])
                              : fail(ERROR_USAGE, "a command is needed");
    if (operands.count < command->least_operands)
        return fail(ERROR_USAGE, "too few operands: expected %s", command->synopsis);
    if (operands.count > command->most_operands)
        return fail(ERROR_USAGE, "unexpected operand \"%s\"",
                    operands.item[command->most_operands]);
    return command->run(options, &operands);
}

/* A closed standard stream would be taken by the next file that is opened. */
static void fill_standard_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            abort();
}

/* Servers leave the working directory, and must find the same home as their clients. */
static void anchor_home(void)
{
    const char *home = getenv("FCVM_HOME");
    AUTO_FREE char *here = home && *home && *home != '/' ? get_current_dir_name() : NULL;
    AUTO_FREE char *absolute = here ? xformat("%s/%s", here, home) : NULL;

    if (absolute)
        setenv("FCVM_HOME", absolute, true);
}

int cli_main(const char *program, const struct command *const *commands, char **argv)
{
    const struct command *command = commands[0];

    program_name = program;
    fill_standard_streams();
    anchor_home();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    for (const struct command *const *each = commands + 1; *each && argv[1]; each++)
        if ((*each)->name && !strcmp((*each)->name, argv[1]))
            command = *each;

    int status = run(command, commands, argv + (command->name != NULL));
    cli_progress("");
    if (status >= 0)
        return status;
    status = error_status(error_code());
    if (status == STATUS_USAGE)
        cli_warn("%s; see: %s %s%s--help", error_message(), program,
                 command->name ? command->name : "", command->name ? " " : "");
    else
        cli_warn("%s", error_message());
    return status;
}
