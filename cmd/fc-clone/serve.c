#include "commands.h"

#include "base/limits.h"
#include "base/text.h"
#include "base/url.h"
#include "base/url_compare.h"
#include "base/wait.h"
#include "block/list.h"
#include "cli/cli.h"
#include "clone/capacity.h"
#include "descriptor/descriptor.h"
#include "lease/files.h"
#include "lease/server.h"
#include "lease/succession.h"

#define LISTEN "127.0.0.1:9333"

enum { QUEUE = 128, LEASES_FOR_A_JOB = 4 };

/* Requests for fc-http that may be arriving or being answered, beyond the leases and the queue. */
enum { SLOW_CLIENTS = 256 };

/* Descriptors: for the server itself and what it opens for a moment; for clients to be refused. */
enum { OWN_FILES = 32, SPARE_CONNECTIONS = 16 };

struct options {
    char *listen, *token_file, *tokens, *advertise, *golden, *cache;
    struct strings hosts, origins, modes, block_lists;
    int leases, restores, queue, cache_mib;
    bool take_over;
};

#define INTO(member) FIELD(struct options, member)

static const struct option_spec options[] = {
    {"listen", 0, OPTION_TEXT, "ADDR:PORT", "default " LISTEN, INTO(listen)},
    {"token-file", 0, OPTION_TEXT, "FILE", "read the token from FILE, not from $FCVM_TOKEN",
     INTO(token_file)},
    {"tokens", 0, OPTION_TEXT, "FILE", "lines of NAME TOKEN [KEY=VALUE...]; each sees only its own",
     INTO(tokens)},
    {"take-over", 0, OPTION_FLAG, NULL, "replace the server on this port, and keep its leases",
     INTO(take_over)},
    {"host", 0, OPTION_LIST, "NAME", "a name that clients may call this server by", INTO(hosts)},
    {"origin", 0, OPTION_LIST, "ORIGIN", "a web origin whose pages may use it", INTO(origins)},
    {"advertise", 0, OPTION_TEXT, "HOST:PORT", "put this in leases' URLs, as behind a balancer",
     INTO(advertise)},
    {"golden", 0, OPTION_TEXT, "NAME", "for leases that name none (default: default)",
     INTO(golden)},
    {"leases", 0, OPTION_INTEGER, "N", "clones alive at once (default: by cores and memory)", 1,
     16384, INTO(leases)},
    {"restores", 0, OPTION_INTEGER, "N", "restores at once (default: by cores)", 1, 16384,
     INTO(restores)},
    {"queue", 0, OPTION_INTEGER, "N", "requests that may wait (default 128)", 0, 4096, INTO(queue)},
    {"cache", 0, OPTION_TEXT, "DIR", "keep sites' static files here, for later captures",
     INTO(cache)},
    {"cache-size", 0, OPTION_SIZE, "SIZE", "the most that it may hold (default 1G)", 1, 1e6,
     INTO(cache_mib)},
    {"block-list", 0, OPTION_LIST, "FILE", "the hosts to block in a capture with blockAds=true",
     INTO(block_lists)},
    {"mode", 0, OPTION_LIST, "MODE", "file, minor or copy; user or veth; may be repeated",
     INTO(modes)},
    {0}};

/* --mode is for memory and for the network, and each takes the words that it knows. */
static int apply_modes(const struct strings *modes, cJSON *mem, cJSON *net)
{
    STRINGS_EACH (mode, *modes) {
        AUTO_JSON cJSON *one = json_make("{'mode':%s}", mode);
        if (options_apply(net_options, one, net) < 0 && options_apply(mem_options, one, mem) < 0)
            return fail(ERROR_USAGE, "--mode takes file, minor, copy, user or veth");
    }
    return 0;
}

static cJSON *default_descriptor(const cJSON *given, const struct options *own)
{
    AUTO_JSON cJSON *descriptor =
        json_make("{'v':%d,'seq':1,'url':'about:blank','golden':{'name':%s},'mem':{},'net':{}}",
                  DESCRIPTOR_VERSION, own->golden);
    AUTO_JSON cJSON *rest = json_copy(given);
    cJSON *mem = json_get(descriptor, "mem"), *net = json_get(descriptor, "net");

    json_remove(rest, "mode");
    if (options_apply(mem_options, rest, mem) < 0 || options_apply(net_options, rest, net) < 0 ||
        apply_modes(&own->modes, mem, net) < 0 || options_read_file(net, "proxy") < 0 ||
        mem_anchor_trace(mem) < 0)
        return NULL;
    return TAKE(descriptor);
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

/* The page of a lease's view is served from there, and connects back. */
static void allow_advertised(struct access *access, const char *advertised, const char *host)
{
    AUTO_FREE char *url = xformat("http%s", advertised + strlen("ws"));
    char *origin = url_origin(url);

    strings_add(&access->hosts, xstrdup(host));
    if (origin)
        strings_add(&access->origins, origin);
}

/* A server that ends while we ask for its port leaves that free, so the port is tried again. */
static int take_port(struct lease_server *server, const char *host, int *number, bool insist)
{
    if (port_open(&server->port, host, number) == 0)
        return 0;
    if (error_number() != EADDRINUSE || server->port.listener >= 0)
        return -1;
    if (insist)
        lease_defaults_keep_warm(&server->defaults); /* while the other still serves */
    int holder = port_reach_holder(&server->port, host, *number);
    if (holder >= 0 && succession_take(server, holder, insist) == 0)
        return 0;
    if (holder >= 0 && (error_code() != ERROR_LOST || server->port.listener >= 0))
        return fail_context("cannot listen on port %d of %s", *number, host);
    close_fd(&server->predecessor);
    return port_open(&server->port, host, number);
}

static int open_listener(struct lease_server *server, const struct options *own)
{
    const char *address = own->listen;
    AUTO_URL struct url parts = {0};

    if (parse_address("--listen", address, &parts) < 0)
        return -1;
    int number = (int)strtol(parts.port, NULL, 10);
    if (take_port(server, parts.host, &number, own->take_over) < 0)
        return -1;
    AUTO_FREE char *bound =
        xformat("%.*s:%d", (int)(strrchr(address, ':') - address), address, number);
    AUTO_JSON cJSON *line = json_make("{'listen':%s}", bound);
    /* The leases that it has taken over must not end for want of a reader. */
    return cli_print(line) < 0 && server->predecessor < 0 ? -1 : 0;
}

/* Lowers what was asked for to what the limits on descriptors and processes allow. */
static int fit_limits(struct lease_server *server)
{
    struct lease_table *table = &server->table;
    struct room room = clone_room(table->most_leases);
    double spare = limits_files() - OWN_FILES - (double)(room.most * LEASE_FDS);
    size_t connections = (size_t)MAX(spare, (double)(room.most + SPARE_CONNECTIONS));
    size_t queued = MIN(table->most_queued, connections - room.most - SPARE_CONNECTIONS);

    if (room.limit || queued < table->most_queued)
        cli_warn("%s leaves room for only %zu leases and a queue of %zu",
                 room.limit ?: "the limit on open files (ulimit -n)", room.most, queued);
    table->most_leases = room.most;
    table->most_queued = queued;
    server->http_workers =
        (struct http_workers){MIN(room.most + queued + SLOW_CLIENTS, connections / 2),
                              &server->access.accounts, log_line};
    return http_workers_open(&server->http_workers) < 0
               ? -1
               : admission_open(&server->connections, connections);
}

/* A keeper works from the root folder, and compares real paths. */
static int resolve_share(char **share)
{
    AUTO_FREE char *given = TAKE(*share);
    AUTO_FREE char *folder = given ? xformat("%s/", given) : NULL;

    if (given && (!*given || !(*share = realpath(folder, NULL))))
        return fail(ERROR_USAGE, "--share %s: %s", given, strerror(*given ? errno : ENOENT));
    return 0;
}

static int read_block_lists(struct http_workers *workers, const struct strings *paths)
{
    AUTO_STRINGS struct strings notes = {0};

    workers->block_list = paths->count ? block_list_compile(paths, &notes) : -1;
    if (paths->count && workers->block_list < 0)
        return fail_within(ERROR_USAGE, "--block-list");
    STRINGS_EACH (note, notes)
        log_line(note);
    if (paths->count)
        json_set(workers->standing_order, "block_list", cJSON_CreateTrue());
    return 0;
}

/* What each process of fc-http is told of the operator's choices. */
static int instruct_workers(struct http_workers *workers, const struct options *own,
                            const cJSON *descriptor)
{
    if (own->cache &&
        (!*own->cache || make_folders(own->cache, 0700) < 0 || access(own->cache, W_OK) < 0))
        return fail(ERROR_USAGE, "--cache: cannot write in %s: %s", own->cache, strerror(errno));
    workers->standing_order = json_make("{'golden':%s}", own->golden);
    AUTO_JSON cJSON *caching = json_make("{'cache':%s,'cache_mib':%d,'net':%j}", own->cache,
                                         own->cache_mib, json_get(descriptor, "net"));
    if (own->cache)
        json_merge(workers->standing_order, caching);
    return read_block_lists(workers, &own->block_lists);
}

static int run(const cJSON *given, const struct strings *operands)
{
    static struct lease_server server = {.predecessor = -1, .successor = -1};
    struct options own = {xstrdup(LISTEN), .golden = xstrdup(GOLDEN_DEFAULT), .queue = QUEUE};
    struct clone_settings settings = clone_settings_read(given, true);
    AUTO_URL struct url parts = {0};

    (void)operands;
    settings.filter = &lease_files_filter;
    limits_raise();
    options_read(options, given, &own);
    AUTO_FREE char *advertised = own.advertise ? with_scheme(own.advertise) : NULL;
    server.access = (struct access){.hosts = own.hosts, .origins = own.origins};
    if (access_open(&server.access, own.token_file, own.tokens) < 0 ||
        resolve_share(&settings.terms.share) < 0 ||
        (advertised && parse_address("--advertise", advertised, &parts) < 0))
        return -1;
    if (advertised)
        allow_advertised(&server.access, advertised, parts.host);
    cJSON *descriptor = default_descriptor(given, &own);
    if (!descriptor || lease_defaults_open(&server.defaults, descriptor, &settings, log_line) < 0)
        return -1;
    server.table = (struct lease_table){
        own.leases ? (size_t)own.leases : clone_capacity(own.golden, LEASES_FOR_A_JOB),
        own.restores ? (size_t)own.restores : clone_capacity(own.golden, 1), (size_t)own.queue,
        advertised, log_line};

    lease_table_open(&server.table);
    if (fit_limits(&server) < 0 || instruct_workers(&server.http_workers, &own, descriptor) < 0)
        return -1;
    own_cgroup_divide();
    close(stop_signals()); /* from its first line on, a signal drains it */
    if (open_listener(&server, &own) < 0)
        return -1;
    lease_defaults_keep_warm(&server.defaults);
    return lease_serve(&server);
}

const struct command command_serve = {
    "serve",
    "[OPTION...]",
    "Gives each CDP client, and each HTTP request for a capture, a clone of its own.",
    "  FCVM_TOKEN=$token fc-clone serve --prepared 2\n"
    "  In Playwright: chromium.connectOverCDP(`ws://" LISTEN "/?token=${token}`)\n",
    {options, clone_lease_options, clone_options, net_options, mem_options},
    0,
    0,
    run};
