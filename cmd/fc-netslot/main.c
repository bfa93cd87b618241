#include "base/service.h"
#include "cli/stage.h"
#include "descriptor/request.h"
#include "net/pool.h"
#include "replay/client.h"

static const struct option_spec server_options[] = {{"server", 0, OPTION_TEXT, "NAME", NULL}, {0}};

static int add_net(struct job *job)
{
    AUTO_REQUEST struct request request = request_read(job->descriptor);
    AUTO_NET_SETTINGS struct net_settings settings = {0};

    if (net_settings_read(&settings, request.net, job->context) < 0)
        return -1;
    json_set(job->descriptor, "net", TAKE(settings.described));
    return 0;
}

static int filter(const cJSON *options, const struct strings *operands)
{
    AUTO_JSON cJSON *chosen = cJSON_CreateObject();
    AUTO_NET_SETTINGS struct net_settings settings = {0};

    if (json_get(options, "server"))
        return pool_serve(json_string(options, "server", ""));
    if (options_apply(net_options, options, chosen) < 0 || options_read_file(chosen, "proxy") < 0 ||
        net_settings_read(&settings, chosen, NULL) < 0)
        return -1;
    AUTO_CLOSE int held = replay_net_hold(&settings);
    if (held < 0)
        return -1;
    return stage_run(&(struct stage){.phase = "net", .work = add_net, .context = chosen}, options,
                     operands);
}

static int stats(const cJSON *options, const struct strings *operands)
{
    static const char *const columns[] = {
        "PID=pid",           "MODE=mode",           "READY=ready",
        "IN USE=in_use",     "CHECKOUTS=checkouts", "ON DEMAND=on_demand",
        "BUILD MS=build_ms", "ALLOW=allow",         NULL};
    AUTO_JSON cJSON *pools = service_ask_all("fc-netslot.", json_make("{'ask':'stats'}"));

    (void)options, (void)operands;
    return pools ? cli_list(pools, columns) : -1;
}

int main(int argc, char **argv)
{
    static const struct command commands[] = {
        {NULL,
         "[OPTION...] [URL|FILE...]",
         "Gives each request a network policy, and keeps a pool of slots that enforce it.",
         "  fc-netslot --allow 127.0.0.1:8000 http://127.0.0.1:8000/ | fc-clone | fc-cdp-shot -o "
         "a.jpg\n"
         "  fc-netslot --proxy @proxy.txt --urls urls.txt | fc-clone | fc-cdp-shot -d out\n",
         {net_options, reader_options, server_options},
         0,
         ANY_NUMBER,
         filter},
        {"stats",
         "",
         "Shows the running pools.",
         "  fc-netslot stats | jq .on_demand\n",
         {0},
         0,
         0,
         stats}};

    (void)argc;
    return cli_main("fc-netslot", (const struct command *[]){commands, commands + 1, NULL}, argv);
}
