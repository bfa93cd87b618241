/*
 * A filter for testing the loop that all filters share. It does what each request says: "hold" for
 * that many seconds, "die", or "fail" with that code; and it records when it began and ended.
 */
#include "base/wait.h"
#include "cli/stage.h"

#include <signal.h>

static const struct option_spec own_options[] = {
    {"jobs", 'j', OPTION_INTEGER, "N", "requests at once", 0, 100},
    {"last", 0, OPTION_FLAG, NULL, "end a pipeline"},
    {0}};

static int work(struct job *job)
{
    json_set_number(job->descriptor, "began", now_ms());
    wait_any(NULL, 0, deadline_in(json_number(job->descriptor, "hold", 0)));
    json_set_number(job->descriptor, "ended", now_ms());
    if (json_true(job->descriptor, "die"))
        raise(SIGKILL);
    if (json_get(job->descriptor, "fail"))
        return fail(error_named(json_string(job->descriptor, "fail", "")), "it was told to fail");
    json_object(job->descriptor, "shot");
    return 0;
}

static int run(const cJSON *options, const struct strings *operands)
{
    struct stage stage = {.phase = "stand-in",
                          .jobs = (size_t)json_int(options, "jobs", 0),
                          .last = json_true(options, "last"),
                          .work = work};
    return stage_run(&stage, options, operands);
}

int main(int argc, char **argv)
{
    const struct command filter = {.synopsis = "[OPTION...] [URL...]",
                                   .summary = "Do what each request says.",
                                   .examples = "",
                                   .options = {own_options, reader_options, batch_options},
                                   .most_operands = ANY_NUMBER,
                                   .run = run};

    (void)argc;
    return cli_main("stand-in-stage", (const struct command *[]){&filter, NULL}, argv);
}
