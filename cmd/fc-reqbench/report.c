#include "commands.h"

#include "base/wait.h"
#include "bench/analysis.h"
#include "report/report.h"

static const struct option_spec options[] = {
    {"output", 'o', OPTION_TEXT, "FILE", "write the page here (default: report.html in DIR)"}, {0}};

static int run(const cJSON *given, const struct strings *folders)
{
    AUTO_FREE char *beside = xformat("%s/report.html", folders->item[0]);
    const char *path = json_string(given, "output", beside);
    AUTO_JSON cJSON *records = cJSON_CreateArray();
    AUTO_BUF struct buf page = {0};

    if (folders->count > 1 && !json_get(given, "output"))
        return fail(ERROR_USAGE, "a report of several folders needs -o FILE");
    AUTO_JSON cJSON *analysis = analysis_of_folders(folders, records);
    if (!analysis)
        return -1;
    report_page(&page, analysis, records);
    AUTO_FREE char *summary = report_summary(analysis);
    if (write_all(STDOUT_FILENO, summary, strlen(summary), NO_DEADLINE) < 0 && errno != EPIPE)
        return fail_context("standard output");
    if (file_replace(AT_FDCWD, path, page.data, page.length, 0666) < 0)
        return -1;
    cli_warn("the report is in %s", path);
    return STATUS_OK;
}

const struct command command_report = {"report",
                                       "[OPTION...] DIR...",
                                       "Writes a record up as one HTML page, and prints a summary.",
                                       "  fc-reqbench report out\n",
                                       {options},
                                       1,
                                       ANY_NUMBER,
                                       run};
