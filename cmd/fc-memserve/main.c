#include "base/service.h"
#include "base/wait.h"
#include "cli/stage.h"
#include "mem/client.h"
#include "mem/server.h"

static const struct option_spec server_options[] = {{"server", 0, OPTION_TEXT, "NAME", NULL}, {0}};

static const struct option_spec listen_options[] = {
    {"golden", 0, OPTION_TEXT, "NAME", "serve this golden's memory (default: default)"},
    {"memory", 0, OPTION_TEXT, "FILE", "serve a snapshot's memory file instead"},
    {"hugepages", 0, OPTION_FLAG, NULL, "that snapshot has 2 MiB pages"},
    {"no-replay", 0, OPTION_FLAG, NULL, "serve each page only when it is touched"},
    {0}};

/* Starts the golden's server now, so that it loads while the rest of the pipeline starts. */
static int hold(const struct golden *golden, const struct mem_settings *settings)
{
    static struct memory held = {-1, -1, -1};
    static char *folder;

    if (folder && !strcmp(folder, golden->folder))
        return 0;
    free(folder);
    folder = xstrdup(golden->folder);
    memory_release(&held);
    return memory_request(&held, golden, settings, NULL);
}

static int add_mem(struct job *job)
{
    AUTO_GOLDEN struct golden golden = {0};
    AUTO_REQUEST struct request request = request_read(job->descriptor);
    AUTO_JSON cJSON *mem = cJSON_CreateObject();
    AUTO_MEM_SETTINGS struct mem_settings settings = {0};

    job->phase = "golden";
    if (golden_open_for(&golden, &request, job->descriptor) < 0)
        return -1;
    job->phase = "mem";
    json_merge(mem, request.mem);
    json_merge(mem, job->context); /* the command line's */
    if (mem_settings_read(&settings, mem, &golden) < 0)
        return -1;
    json_set(job->descriptor, "mem", TAKE(settings.described));
    return hold(&golden, &settings);
}

static int filter(const cJSON *options, const struct strings *operands)
{
    if (json_get(options, "server"))
        return memory_serve(json_string(options, "server", ""));

    AUTO_JSON cJSON *chosen = cJSON_CreateObject();
    if (options_apply(mem_options, options, chosen) < 0 || mem_anchor_trace(chosen) < 0)
        return -1;
    return stage_run(&(struct stage){.phase = "mem", .work = add_mem, .context = chosen}, options,
                     operands);
}

static int stats(const cJSON *options, const struct strings *operands)
{
    static const char *const columns[] = {"PID=pid",
                                          "GOLDEN=golden",
                                          "SHARED MIB=shared_mib",
                                          "LIVE=live",
                                          "CLONES=clones",
                                          "FAULTS=faults",
                                          "REPLAYED=replayed",
                                          "US/FAULT=fault_us",
                                          "CPU US/FAULT=fault_cpu_us",
                                          "JACCARD=last.jaccard",
                                          "RUN=last.runs.mean",
                                          NULL};
    AUTO_JSON cJSON *servers = service_ask_all("fc-memserve.", json_make("{'ask':'stats'}"));

    (void)options, (void)operands;
    return servers ? cli_list(servers, columns) : -1;
}

static void report(const cJSON *figures)
{
    if (json_get(figures, "error"))
        cli_warn("process %d: %s", json_int(figures, "pid", 0),
                 json_string(figures, "error.message", ""));
    cli_print(figures);
}

static int listen_on(const cJSON *options, const struct strings *operands)
{
    static struct memory_state state = MEMORY_STATE_INIT;
    const char *file = json_string(options, "memory", NULL);
    AUTO_GOLDEN struct golden golden = {0};

    if (file && json_get(options, "golden"))
        return fail(ERROR_USAGE, "give --memory or --golden, not both");
    if (file ? memory_state_open_file(&state, file,
                                      json_true(options, "hugepages") ? HUGE_PAGE : PAGE) < 0
             : golden_open(&golden, json_string(options, "golden", GOLDEN_DEFAULT)) < 0 ||
                   golden_check(&golden) < 0 || memory_state_open(&state, golden.folder) < 0)
        return -1;
    if (state.warning)
        cli_warn("%s", state.warning);
    return memory_listen(&state, operands->item[0], !json_true(options, "no_replay"), report);
}

int main(int argc, char **argv)
{
    static const struct command commands[] = {
        {NULL,
         "[OPTION...] [URL|FILE...]",
         "Chooses how each request's clone gets its golden's memory.",
         "  fc-memserve --mode minor https://example.com | fc-clone | fc-cdp-shot -o page.jpg\n"
         "  fc-memserve --linger 1h --urls urls.txt | fc-clone | fc-cdp-shot -d out\n",
         {mem_options, reader_options, server_options},
         0,
         ANY_NUMBER,
         filter},
        {"stats",
         "",
         "Shows the running memory servers.",
         "  fc-memserve stats | jq .faults\n",
         {0},
         0,
         0,
         stats},
        {"listen",
         "[OPTION...] SOCKET",
         "Serves Firecrackers that you start, through their Uffd back end.",
         "  fc-memserve listen --memory snapshot.mem uffd.sock\n",
         {listen_options},
         1,
         1,
         listen_on}};

    (void)argc;
    return cli_main("fc-memserve",
                    (const struct command *[]){commands, commands + 1, commands + 2, NULL}, argv);
}
