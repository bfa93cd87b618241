/* A last stage for guests with no browser: claims each clone, has it echo, and releases it. */
#include "base/wait.h"
#include "cdp/cdp.h"
#include "cli/stage.h"

static const struct option_spec options[] = {
    {"hold", 0, OPTION_DURATION, "TIME", "keep the claim this long before the echo", 0, 1e6},
    {"cdp", 0, OPTION_TEXT, "URL", "connect here instead"},
    {"no-echo", 0, OPTION_FLAG, NULL, "only ask the keeper"},
    {"jobs", 'j', OPTION_INTEGER, "N", "claims at once", 1, 1024},
    {0}};

static int echo(struct cdp *cdp, double deadline)
{
    /* Sent back as it is, this command is its own reply. */
    int id = cdp_send(cdp, NULL, "Tiny.echo", NULL);

    while (!cdp_answered(cdp, id))
        if (cdp_step(cdp, deadline) < 0)
            return -1;
    return 0;
}

static int work(struct job *job)
{
    double release_at = deadline_in(json_number(job->context, "hold", 0)),
           deadline = release_at + 120e3;
    AUTO_CDP struct cdp cdp;

    if (cdp_connect(&cdp,
                    json_string(job->context, "cdp", json_string(job->descriptor, "clone.cdp", "")),
                    json_string(job->descriptor, "clone.proof", NULL), deadline) < 0)
        return -1;
    while (now_ms() < release_at)
        if (cdp_step(&cdp, release_at) < 0 && now_ms() < release_at)
            return -1;
    if (!json_true(job->context, "no_echo") && echo(&cdp, deadline) < 0)
        return -1;
    AUTO_JSON cJSON *status = cdp_ask_keeper(&cdp, json_make("{'fcvm':'status'}"), deadline);
    json_set(job->descriptor, "usage", json_copy(json_get(status, "usage")));
    return status ? job_answer(job) : -1;
}

static int run(const cJSON *given, const struct strings *operands)
{
    size_t jobs = (size_t)json_int(given, "jobs", 1024);

    return stage_run(
        &(struct stage){
            .phase = "claim", .jobs = jobs, .last = true, .work = work, .context = (void *)given},
        given, operands);
}

int main(int argc, char **argv)
{
    static const struct command command = {NULL, "", "Claims clones.", "", {options}, 0, 0, run};

    (void)argc;
    return cli_main("claim", (const struct command *[]){&command, NULL}, argv);
}
