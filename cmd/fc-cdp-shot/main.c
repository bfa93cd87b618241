/* fc-cdp-shot: the last stage. It claims each clone, captures its page, and releases it. */
#include "cdp/endpoint.h"
#include "program.h"

#define INTO(member) FIELD(struct program, member)

enum { CDP_JOBS = 4, CLONE_JOBS = 4096 };

static const struct option_spec own_options[] = {
    {"output", 'o', OPTION_TEXT, "FILE", "write one request's capture to FILE, or - for stdout",
     INTO(output)},
    {"dir", 'd', OPTION_TEXT, "DIR", "write files named after their URLs in DIR (default .)",
     INTO(dir)},
    {"cdp", 0, OPTION_TEXT, "URL",
     "drive this Chromium, not clones: ws://..., http://HOST:PORT or @FILE", INTO(cdp)},
    {"jobs", 'j', OPTION_INTEGER, "N", "pages at once with --cdp (default 4)", 1, 256, INTO(jobs)},
    {0}};

static int check(const struct program *program, const cJSON *options,
                 const struct strings *operands)
{
    static const char *const pacing[] = {"jobs", "skip_done", "per_host", "host_delay"};
    const char *cdp = program->cdp;

    if (cdp && endpoint_check(cdp) < 0)
        return -1;
    if (!cdp && (json_get(options, "urls") || json_true(options, "retry") ||
                 json_get(options, "follow") || operands->count))
        return fail(ERROR_USAGE, "a page needs a browser: pipe from fc-clone, or give --cdp URL");
    for (size_t i = 0; i < COUNT(pacing); i++)
        if (!cdp && json_get(options, pacing[i]))
            return fail(ERROR_USAGE, "-j, --skip-done, --per-host and --host-delay need --cdp; for "
                                     "clones, give them to fc-clone");
    if (program->output && program->dir)
        return fail(ERROR_USAGE, "-o and -d cannot be used together");
    if (program->output && operands->count > 1)
        return fail(ERROR_USAGE, "-o takes one request; use -d DIR for more");
    return 0;
}

static int run(const cJSON *given, const struct strings *operands)
{
    static struct program program = {.jobs = CDP_JOBS};
    AUTO_JSON cJSON *options = json_copy(given);

    program.settings = shot_settings_default();
    if (options_read_file(options, "cdp") < 0 || options_read(own_options, options, &program) < 0 ||
        check(&program, options, operands) < 0 ||
        shot_settings_apply(&program.settings, options, SHOT_FROM_COMMAND_LINE) < 0 ||
        output_prepare(&program) < 0)
        return -1;
    STRINGS_EACH (note, program.settings.notes)
        cli_warn("%s", note);
    strings_free(&program.settings.notes);
    struct stage stage = {.phase = "options",
                          .jobs = program.cdp ? (size_t)program.jobs : CLONE_JOBS,
                          .last = true,
                          .paces = program.cdp,
                          .quiet = program.output && !strcmp(program.output, "-"),
                          .work = request_work,
                          .context = &program};
    struct strings any_tab = {(char *[]){"about:blank", NULL}, 1};
    bool needs_no_url = program.cdp && program.settings.tab.is_current && !operands->count;
    return stage_run(&stage, options, needs_no_url ? &any_tab : operands);
}

static const struct command shoot = {
    .synopsis = "[OPTION...] [URL...]",
    .summary = "Load each request's page in its clone, capture it, and write one result line.",
    .examples =
        "  fc-clone https://example.com | fc-cdp-shot -o page.jpg\n"
        "  fc-clone --urls urls.txt | fc-cdp-shot -d out --format jpeg,html > results.jsonl\n"
        "  fc-cdp-shot --cdp http://127.0.0.1:9222 --full-page -o page.png ./page.html\n",
    .options = {own_options, shot_options, reader_options, batch_options},
    .most_operands = ANY_NUMBER,
    .run = run};

int main(int argc, char **argv)
{
    (void)argc;
    return cli_main("fc-cdp-shot", (const struct command *[]){&shoot, NULL}, argv);
}
