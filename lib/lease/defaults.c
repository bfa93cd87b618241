#include "lease/defaults.h"

#include "base/home.h"
#include "base/wait.h"
#include "clone/prepared_pool.h"
#include "replay/client.h"

#include <sys/inotify.h>

enum { REVIEW_SECONDS = 5 };

static int watch_goldens(void)
{
    AUTO_FREE char *links = home_path("goldens");
    int changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

    if (links)
        inotify_add_watch(changes, links, IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE);
    return changes;
}

int lease_defaults_open(struct lease_defaults *defaults, cJSON *descriptor,
                        const struct clone_settings *settings, void (*log)(const char *line))
{
    AUTO_GOLDEN struct golden golden = {0};
    AUTO_MACHINE_ORDER struct machine_order order = {&golden};
    const struct request *request = &defaults->request;

    *defaults = (struct lease_defaults){
        descriptor,     request_read(descriptor), *settings, .changes = watch_goldens(),
        .prepared = -1, .memory = {-1, -1, -1},   .log = log};
    if (net_settings_read(&order.net, request->net, NULL) < 0 ||
        golden_open_for(&golden, request, descriptor) < 0 ||
        mem_settings_read(&order.mem, request->mem, &golden) < 0)
        return -1;
    defaults->has_proxy = order.net.proxy;
    defaults->slots = replay_net_hold(&order.net);
    return MIN(defaults->slots, 0);
}

static bool is_lost(int connection)
{
    return connection < 0 || fd_is_ready(connection, POLLRDHUP);
}

int lease_defaults_keep_warm(struct lease_defaults *defaults)
{
    const struct request *request = &defaults->request;
    bool prepares = defaults->settings.prepared;
    AUTO_BUF struct buf events = {0};
    AUTO_GOLDEN struct golden golden = {0};
    AUTO_MACHINE_ORDER struct machine_order order = {&golden, .limits = defaults->settings.limits};

    buf_read(&events, defaults->changes);
    defaults->review_at = deadline_in(REVIEW_SECONDS);
    defaults->usable = golden_open(&golden, request->golden) == 0 && golden_check(&golden) == 0 &&
                       mem_settings_read(&order.mem, request->mem, &golden) == 0 &&
                       net_settings_read(&order.net, request->net, NULL) == 0;
    if (!defaults->usable)
        return -1;
    AUTO_JSON cJSON *described = prepared_order_describe(&order);
    if (cJSON_Compare(described, defaults->held, true) && !is_lost(defaults->memory.server) &&
        !(prepares && is_lost(defaults->prepared)))
        return 0;
    memory_release(&defaults->memory);
    close_fd(&defaults->prepared);
    order.mem.copy_first = true;
    if (memory_request(&defaults->memory, &golden, &order.mem, NULL) < 0 ||
        (prepares && (defaults->prepared = prepared_pool_hold(&order, &defaults->settings)) < 0))
        defaults->log(error_message());
    cJSON_Delete(defaults->held);
    defaults->held = TAKE(described);
    return 0;
}
