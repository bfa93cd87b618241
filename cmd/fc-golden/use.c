#include "commands.h"

#include "cli/stage.h"

static const char *name;

static int add_golden(struct job *job)
{
    json_set(job->descriptor, "golden", json_make("{'name':%s}", name));
    return 0;
}

static int run(const cJSON *options, const struct strings *operands)
{
    struct golden golden = {0};

    name = operands->item[0];
    int result = golden_open(&golden, name) < 0 ? -1 : golden_check(&golden);
    golden_close(&golden);
    if (result < 0)
        return -1;
    return stage_run(&(struct stage){.phase = "golden", .work = add_golden}, options,
                     &(struct strings){operands->item + 1, operands->count - 1});
}

const struct command command_use = {
    "use",
    "NAME [OPTION...] [URL|FILE...]",
    "Has each request restored from this golden.",
    "  fc-golden use news --urls urls.txt | fc-clone | fc-cdp-shot -d out\n",
    {reader_options},
    1,
    ANY_NUMBER,
    run};
