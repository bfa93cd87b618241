#include "commands.h"
#include "worker.h"

#include "base/home.h"
#include "base/service.h"
#include "base/tcp.h"
#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "clone/prepared_pool.h"
#include "descriptor/descriptor.h"
#include "lease/access.h"
#include "lease/server.h"

#include <sys/inotify.h>

#define LISTEN "127.0.0.1:9333"

enum { TTL_SECONDS = 3600, IDLE_SECONDS = 300, QUEUE = 128, LEASES_FOR_A_JOB = 4 };

static const struct option_spec options[] = {
    {"listen", 0, OPTION_TEXT, "ADDR:PORT", "default " LISTEN},
    {"token-file", 0, OPTION_TEXT, "FILE", "read the token from FILE, not from $FCVM_TOKEN"},
    {"host", 0, OPTION_LIST, "NAME", "a name that clients may call this server by"},
    {"origin", 0, OPTION_LIST, "ORIGIN", "a web origin whose pages may use it"},
    {"advertise", 0, OPTION_TEXT, "HOST:PORT", "put this in leases' URLs, as behind a balancer"},
    {"golden", 0, OPTION_TEXT, "NAME", "for leases that name none (default: default)"},
    {"leases", 0, OPTION_INTEGER, "N", "clones alive at once (default: by cores and memory)", 1,
     16384},
    {"restores", 0, OPTION_INTEGER, "N", "restores at once (default: by cores)", 1, 16384},
    {"queue", 0, OPTION_INTEGER, "N", "requests that may wait (default 128)", 0, 4096},
    {"ttl", 0, OPTION_DURATION, "TIME", "the longest lease (default 1h)", 0.001, 1e9},
    {"idle", 0, OPTION_DURATION, "TIME", "end a lease whose client is silent (default 5m)", 0.001,
     1e9},
    {"usage", 0, OPTION_FLAG, NULL, "have fc-cdp-shot report CPU, private memory and faults"},
    {"mode", 0, OPTION_LIST, "MODE", "file, minor or copy; user or veth; may be repeated"},
    {0}};

static int apply_modes(const cJSON *given, cJSON *request)
{
    const cJSON *mode;

    cJSON_ArrayForEach (mode, json_get(given, "mode")) {
        AUTO_JSON cJSON *one = json_make("{'mode':%j}", mode);
        if (options_apply(net_options, one, json_get(request, "net")) < 0 &&
            options_apply(mem_options, one, json_get(request, "mem")) < 0)
            return fail(ERROR_USAGE, "--mode takes file, minor, copy, user or veth");
    }
    return 0;
}

/* It is checked now, so that a mistake stops the server rather than each lease. */
static cJSON *default_request(const cJSON *given)
{
    AUTO_JSON cJSON *request =
        json_make("{'v':%d,'seq':1,'url':'about:blank','golden':{'name':%s},'mem':{},'net':{}}",
                  DESCRIPTOR_VERSION, json_string(given, "golden", GOLDEN_DEFAULT));
    AUTO_JSON cJSON *rest = json_copy(given);
    AUTO_GOLDEN struct golden golden = {0};
    cJSON *mem = json_get(request, "mem"), *net = json_get(request, "net");

    json_remove(rest, "mode");
    if (options_apply(mem_options, rest, mem) < 0 || options_apply(net_options, rest, net) < 0 ||
        apply_modes(given, request) < 0 || options_read_file(net, "proxy") < 0 ||
        mem_anchor_trace(mem) < 0)
        return NULL;
    AUTO_JSON cJSON *checked_net = net_settings(net);
    AUTO_JSON cJSON *checked_mem =
        checked_net && golden_open_for(&golden, request) == 0 ? mem_settings(mem, &golden) : NULL;
    /* The pool of slots is held until we exit. */
    return checked_mem && net_hold(checked_net) >= 0 ? TAKE(request) : NULL;
}

static bool is_lost(int connection)
{
    return connection < 0 || fd_is_ready(connection, POLLRDHUP);
}

/* Holds the current golden's memory server and pool, and lets go of those of an older one. */
static int keep_warm(const struct lease_server *server)
{
    static struct memory memory = {-1, -1, -1};
    static int pool = -1;
    static cJSON *held;
    AUTO_BUF struct buf events = {0};
    AUTO_GOLDEN struct golden golden = {0};
    cJSON *request = server->defaults;
    bool prepares = prepared_are_wanted(server->options);

    buf_read(&events, server->changes);
    if (golden_open(&golden, json_string(request, "golden.name", "")) < 0 ||
        golden_recall(&golden) < 0)
        return -1;
    AUTO_JSON cJSON *order =
        prepared_pool_order(&(struct machine_order){&golden, request, server->options});
    if (!order || (cJSON_Compare(order, held, true) && !is_lost(memory.server) &&
                   !(prepares && is_lost(pool))))
        return order ? 0 : -1;
    memory_release(&memory);
    close_fd(&pool);
    if (memory_request(&memory, &golden, json_get(order, "request.mem"), NULL) < 0 ||
        (prepares && (pool = prepared_pool_connect(order, server->options, "hold")) < 0))
        cli_warn("%s", error_message());
    cJSON_Delete(held);
    held = TAKE(order);
    return 0;
}

static void log_line(const char *line)
{
    cli_warn("%s", line);
}

static char *with_scheme(const char *address)
{
    bool has_one = starts_with(address, "ws://") || starts_with(address, "wss://");
    return xformat("%s%s", has_one ? "" : "ws://", address);
}

static int parse_address(const char *flag, const char *text, struct url *parts)
{
    AUTO_FREE char *url = with_scheme(text);

    if (url_parse(url, parts) < 0 || !*parts->port || *parts->rest || *parts->user)
        return fail(ERROR_USAGE, "%s takes a host and a port, such as " LISTEN, flag);
    return 0;
}

static int open_listener(const char *address)
{
    AUTO_URL struct url parts = {0};

    if (parse_address("--listen", address, &parts) < 0)
        return -1;
    int port = (int)strtol(parts.port, NULL, 10);
    AUTO_CLOSE int listener = inet_listen(parts.host, SOCK_STREAM, &port);
    AUTO_FREE char *bound =
        xformat("%.*s:%d", (int)(strrchr(address, ':') - address), address, port);
    AUTO_JSON cJSON *line = json_make("{'listen':%s}", bound);
    return listener < 0 || cli_print(line) < 0 ? -1 : take_fd(&listener);
}

static int watch_goldens(void)
{
    AUTO_FREE char *links = home_path("goldens");
    int changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

    if (links)
        inotify_add_watch(changes, links, IN_MOVED_TO);
    return changes;
}

static int run(const cJSON *given, const struct strings *operands)
{
    AUTO_JSON cJSON *settings = json_make("{'ttl':%d,'idle':%d}", TTL_SECONDS, IDLE_SECONDS);
    AUTO_FREE char *advertised =
        json_get(given, "advertise") ? with_scheme(json_string(given, "advertise", "")) : NULL;
    AUTO_URL struct url parts = {0};
    AUTO_FREE char *token = access_load_token(given);

    (void)operands;
    if (!token || (advertised && parse_address("--advertise", advertised, &parts) < 0))
        return -1;
    AUTO_JSON cJSON *defaults = default_request(given);
    if (!defaults)
        return -1;
    json_merge(settings, given);
    if (advertised)
        json_append(settings, "host", cJSON_CreateString(parts.host));
    const char *golden = json_string(defaults, "golden.name", "");
    struct lease_server server = {
        .token = token,
        .options = settings,
        .defaults = defaults,
        .table = {(size_t)json_int(given, "leases", (int)default_jobs(golden, LEASES_FOR_A_JOB)),
                  (size_t)json_int(given, "restores", (int)default_jobs(golden, 1)),
                  (size_t)json_int(given, "queue", QUEUE), advertised, worker_run, log_line},
        .keep_warm = keep_warm,
        .changes = watch_goldens()};

    own_cgroup_divide();
    raise_file_limit();
    close(stop_signals()); /* from its first line on, a signal drains it */
    server.listener = open_listener(json_string(given, "listen", LISTEN));
    if (server.listener < 0)
        return -1;
    keep_warm(&server);
    return lease_serve(&server);
}

const struct command command_serve = {
    "serve",
    "[OPTION...]",
    "Gives each CDP client that connects a clone of its own.",
    "  FCVM_TOKEN=$token fc-clone serve --prepared 2\n"
    "  In Playwright: chromium.connectOverCDP(`ws://" LISTEN "/?token=${token}`)\n",
    {options, prepared_options, machine_options, net_options, mem_options},
    0,
    0,
    run};
