#include "commands.h"

#include "base/text.h"
#include "cli/stage.h"
#include "replay/har.h"
#include "replay/original.h"
#include "shot/file_names.h"

#include <libgen.h>
#include <sys/stat.h>

static const struct option_spec own_options[] = {
    {"output", 'o', OPTION_TEXT, "FILE", "write every page to one FILE, gzipped if it ends in .gz"},
    {"dir", 'd', OPTION_TEXT, "DIR", "write a .har.gz for each page in DIR (default .)"},
    {"cdp", 0, OPTION_TEXT, "URL", "use this Chromium, not clones"},
    {0}};

static const struct option_spec page_options[] = {
    {"wait", 0, OPTION_CHOICE, "load|dom|idle", "the event to wait for (default idle)"},
    {"timeout", 0, OPTION_DURATION, "TIME", "then record a page as it is", 0.001, 86400},
    {"insecure", 'k', OPTION_FLAG, NULL, "accept any certificate"},
    {0}};

static cJSON *gathered; /* what -o holds so far */

/* The request's own options win over the command line's, and those over ours. */
static int choose_options(struct job *job)
{
    const cJSON *own = json_get(job->request, "options");
    AUTO_JSON cJSON *options = json_make("{'wait':'idle','best_effort':true,'fail':true}");

    if (options_apply(page_options, job->options, options) < 0 ||
        options_apply(page_options, own, options) < 0)
        return -1;
    json_merge(options, own);
    json_set(job->request, "options", TAKE(options));
    return 0;
}

static int record(struct job *job)
{
    const char *output = json_string(job->options, "output", NULL);
    AUTO_FREE char *stem = file_name_stem(job->request);
    AUTO_FREE char *path =
        output ? xstrdup(output)
               : xformat("%s/%s.har.gz", json_string(job->options, "dir", "."), stem);
    AUTO_RENDERING struct rendering seen = {0};

    if (choose_options(job) < 0 ||
        render(job->request, json_string(job->options, "cdp", NULL), true, &seen) < 0)
        return -1;
    original_keep(seen.har, job->request, &seen);
    if (output)
        har_gather(&gathered, TAKE(seen.har));
    job->step = "write";
    if (har_write(path, output ? gathered : seen.har) < 0)
        return -1;
    json_set(json_object(job->request, "shot"), "files", json_make("{'har':%s}", path));
    return 0;
}

static int check_destination(const cJSON *options)
{
    const char *output = json_string(options, "output", NULL);
    AUTO_FREE char *copy = xstrdup(output ? output : "");
    const char *folder = output ? dirname(copy) : json_string(options, "dir", ".");
    struct stat status;

    if (output && json_get(options, "dir"))
        return fail(ERROR_USAGE, "-o and -d cannot be used together");
    if (output && (!*output || !strcmp(output, "-") ||
                   (stat(output, &status) == 0 && !S_ISREG(status.st_mode))))
        return fail(ERROR_USAGE, "-o takes a plain file; for a folder, use -d");
    if ((!output && make_folders(folder, 0777) < 0) || access(folder, W_OK) < 0)
        return fail(ERROR_USAGE, "cannot write in %s: %s", folder, strerror(errno));
    return 0;
}

static int run(const cJSON *options, const struct strings *operands)
{
    if (check_destination(options) < 0)
        return -1;
    return stage_run(&(struct stage){.step = "capture", .last = true, .work = record}, options,
                     operands);
}

const struct command command_capture = {
    "capture",
    "[OPTION...] [URL...]",
    "Records pages, through clones, as HAR files.",
    "  fc-reqbench capture -o x.har.gz https://example.com/\n"
    "  fc-reqbench capture -d corpus --urls urls.txt > results.jsonl\n",
    {own_options, page_options, reader_options},
    0,
    ANY_NUMBER,
    run};
