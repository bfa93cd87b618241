#include "commands.h"

#include "base/text.h"
#include "cli/stage.h"
#include "replay/har.h"
#include "replay/original.h"
#include "shot/file_names.h"

#include <libgen.h>
#include <sys/stat.h>

struct capture {
    char *output, *dir, *cdp; /* or NULL */
    const cJSON *page;        /* the command line, for page_options */
    cJSON *gathered;          /* what -o holds so far */
};

static const struct option_spec own_options[] = {
    {"output", 'o', OPTION_TEXT, "FILE", "write every page to one FILE, gzipped if it ends in .gz",
     FIELD(struct capture, output)},
    {"dir", 'd', OPTION_TEXT, "DIR", "write a .har.gz for each page in DIR (default .)",
     FIELD(struct capture, dir)},
    {"cdp", 0, OPTION_TEXT, "URL", "use this Chromium, not clones", FIELD(struct capture, cdp)},
    {0}};

static const struct option_spec page_options[] = {
    {"wait", 0, OPTION_CHOICE, "load|dom|idle", "the event to wait for (default idle)"},
    {"timeout", 0, OPTION_DURATION, "TIME", "then record a page as it is", 0.001, 86400},
    {"insecure", 'k', OPTION_FLAG, NULL, "accept any certificate"},
    {0}};

/* The request's own options win over the command line's, and those over ours. */
static int choose_options(struct job *job, const cJSON *page)
{
    const cJSON *own = json_get(job->descriptor, "options");
    AUTO_JSON cJSON *options = json_make("{'wait':'idle','best_effort':true,'fail':true}");

    if (options_apply(page_options, page, options) < 0 ||
        options_apply(page_options, own, options) < 0)
        return -1;
    json_merge(options, own);
    json_set(job->descriptor, "options", TAKE(options));
    return 0;
}

static int record(struct job *job)
{
    struct capture *capture = job->context;
    const char *output = capture->output;
    AUTO_FREE char *stem = file_name_stem(job->descriptor);
    AUTO_FREE char *path =
        output ? xstrdup(output) : xformat("%s/%s.har.gz", capture->dir ?: ".", stem);
    AUTO_RENDERING struct rendering seen = {0};

    if (choose_options(job, capture->page) < 0 ||
        render(job->descriptor, capture->cdp, true, &seen) < 0)
        return -1;
    original_keep(seen.har, job->descriptor, &seen);
    if (output)
        har_gather(&capture->gathered, TAKE(seen.har));
    job->phase = "write";
    if (har_write(path, output ? capture->gathered : seen.har) < 0)
        return -1;
    json_set(json_object(job->descriptor, "shot"), "files", json_make("{'har':%s}", path));
    return 0;
}

static int check_destination(const struct capture *capture)
{
    const char *output = capture->output;
    AUTO_FREE char *copy = xstrdup(output ? output : "");
    const char *folder = output ? dirname(copy) : capture->dir ?: ".";
    struct stat status;

    if (output && capture->dir)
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
    struct capture capture = {.page = options};

    if (options_read(own_options, options, &capture) < 0 || check_destination(&capture) < 0)
        return -1;
    return stage_run(
        &(struct stage){.phase = "capture", .last = true, .work = record, .context = &capture},
        options, operands);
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
