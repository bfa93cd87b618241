#include "commands.h"

#include "bench/analysis.h"

static int run(const cJSON *options, const struct strings *folders)
{
    AUTO_JSON cJSON *analysis = analysis_of_folders(folders, NULL);

    (void)options;
    if (!analysis || cli_print(analysis) < 0)
        return -1;
    return json_true(analysis, "publishable") ? STATUS_OK : STATUS_REFUSED;
}

const struct command command_analyze = {
    "analyze",
    "DIR...",
    "Prints a record's figures as JSON, and whether they may be published.",
    "  fc-reqbench analyze out | jq .arms.screenshot.ms\n"
    "  fc-reqbench analyze run-1 run-2 run-3 | jq .spread\n",
    {0},
    1,
    ANY_NUMBER,
    run};
