/* fc-cdp-shot: the last stage. It claims each clone, captures its page, and releases it. */
#include "cdp/endpoint.h"
#include "program.h"
#include "shot/settings.h"

enum { CDP_JOBS = 4, CLONE_JOBS = 4096 };

static const struct option_spec own_options[] = {
    {"output", 'o', OPTION_TEXT, "FILE", "write one request's capture to FILE, or - for stdout"},
    {"dir", 'd', OPTION_TEXT, "DIR", "write files named after their URLs in DIR (default .)"},
    {"cdp", 0, OPTION_TEXT, "URL",
     "drive this Chromium, not clones: ws://..., http://HOST:PORT or @FILE"},
    {"jobs", 'j', OPTION_INTEGER, "N", "pages at once with --cdp (default 4)", 1, 256},
    {0}};

static int check(const cJSON *options, const struct strings *operands)
{
    static const char *const pacing[] = {"jobs", "skip_done", "per_host", "host_delay"};
    const char *cdp = json_string(options, "cdp", NULL);

    if (cdp && endpoint_check(cdp) < 0)
        return -1;
    if (!cdp && (json_get(options, "urls") || json_true(options, "retry") || operands->count))
        return fail(ERROR_USAGE, "a page needs a browser: pipe from fc-clone, or give --cdp URL");
    for (size_t i = 0; i < COUNT(pacing); i++)
        if (!cdp && json_get(options, pacing[i]))
            return fail(ERROR_USAGE, "-j, --skip-done, --per-host and --host-delay need --cdp; for "
                                     "clones, give them to fc-clone");
    if (json_get(options, "output") && json_get(options, "dir"))
        return fail(ERROR_USAGE, "-o and -d cannot be used together");
    if (json_get(options, "output") && operands->count > 1)
        return fail(ERROR_USAGE, "-o takes one request; use -d DIR for more");
    return 0;
}

static int run(const cJSON *given, const struct strings *operands)
{
    AUTO_JSON cJSON *options = json_copy(given);
    cJSON *settings = options_read_file(options, "cdp") < 0 || check(options, operands) < 0
                          ? NULL
                          : settings_make(NULL, given);

    if (!settings)
        return -1;
    json_set(options, "settings", settings);
    if (output_prepare(options, settings) < 0)
        return -1;
    struct stage stage = {.step = "options",
                          .jobs = json_get(options, "cdp") ? json_int(options, "jobs", CDP_JOBS)
                                                           : CLONE_JOBS,
                          .last = true,
                          .quiet = json_is(options, "output", "-"),
                          .work = request_work};
    return stage_run(&stage, options, operands);
}

static const struct command shoot = {
    .synopsis = "[OPTION...] [URL...]",
    .summary = "Load each request's page in its clone, capture it, and write one result line.",
    .examples =
        "  fc-clone https://example.com | fc-cdp-shot -o page.jpg\n"
        "  fc-clone --urls urls.txt | fc-cdp-shot -d out --format jpeg,html > results.jsonl\n"
        "  fc-cdp-shot --cdp http://127.0.0.1:9222 --full-page -o page.png ./page.html\n",
    .options = {own_options, settings_options, reader_options, batch_options},
    .most_operands = ANY_NUMBER,
    .run = run};

int main(int argc, char **argv)
{
    (void)argc;
    return cli_main("fc-cdp-shot", (const struct command *[]){&shoot, NULL}, argv);
}
