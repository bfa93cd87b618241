#include "commands.h"

#include "base/service.h"
#include "cli/stage.h"
#include "replay/client.h"
#include "replay/server.h"

static const struct option_spec own_options[] = {
    {"log", 0, OPTION_TEXT, "FILE", "append a JSON line for each answer"},
    {"linger", 0, OPTION_DURATION, "TIME", "keep the server this long after its last use", 0, 1e7},
    {"stats", 0, OPTION_FLAG, NULL, "show the running servers' hits and misses instead"},
    {0}};

static struct replay replay;

static int direct(struct job *job)
{
    return replay_direct(&replay, job->descriptor);
}

static int show_stats(void)
{
    static const char *const columns[] = {
        "PID=pid",       "HOSTS=hosts",     "ANSWERS=answers", "HITS=hits",
        "MISSES=misses", "LOOKUPS=lookups", "FILES=files",     NULL};
    AUTO_JSON cJSON *all = service_ask_all("fc-reqbench.", json_make("{'ask':'stats'}"));

    return all ? cli_list(all, columns) : -1;
}

static int run(const cJSON *options, const struct strings *operands)
{
    if (json_true(options, "stats"))
        return operands->count ? fail(ERROR_USAGE, "--stats takes no files") : show_stats();
    if (!operands->count)
        return fail(ERROR_USAGE, "give the HAR or WARC files to replay");
    if (replay_open(&replay, operands, json_string(options, "log", NULL),
                    json_number(options, "linger", SERVICE_LINGER_SECONDS)) < 0)
        return -1;
    return stage_run(&(struct stage){.phase = "net", .work = direct}, options,
                     &(struct strings){0});
}

const struct command command_replay = {
    "replay",
    "[OPTION...] FILE...",
    "Has each request's clone answered from HAR or WARC files, and from nothing else.",
    "  echo https://example.com/ | fc-reqbench replay x.har | fc-clone | fc-cdp-shot -o a.jpg\n"
    "  fc-reqbench replay --stats | jq .misses\n",
    {own_options, reader_options},
    0,
    ANY_NUMBER,
    run};

static int serve(const cJSON *options, const struct strings *operands)
{
    (void)options;
    return replay_serve(operands->item[0]);
}

const struct command command_replay_server = {"--server", "NAME", NULL, "", {0}, 1, 1, serve};
