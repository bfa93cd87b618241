/* The pool's clients. The pool itself is prepared_pool_server.c. */
#include "clone/prepared_pool.h"

#include "base/service.h"
#include "base/wait.h"
#include "net/host_view.h"

enum { ANSWER_SECONDS = 60, FILL_SECONDS = 3600 };

cJSON *prepared_order_describe(const struct machine_order *order)
{
    /* A slot's rules name the host's addresses and routes, so a change needs new clones. */
    AUTO_HOST_VIEW struct host_view host = host_view_take();
    cJSON *described = json_make(
        "{'folder':%s,'closed':%b,'cpus':%f,'memory':%d,"
        "'request':{'url':'about:blank','golden':{'name':%s},'mem':%j,'net':%j}}",
        order->golden->folder, order->closed, order->limits.cpus, order->limits.memory_mib,
        order->golden->name, order->mem.described, order->net.described);

    json_set(described, "addresses", json_of_strings(&host.addresses));
    json_set(described, "resolvers", json_of_strings(&host.resolvers));
    json_set(described, "routes6", json_of_strings(&host.routes6));
    json_set(described, "forwards6", cJSON_CreateBool(host.forwards6));
    return described;
}

int prepared_order_read(const cJSON *described, struct golden *golden, struct machine_order *order)
{
    cJSON *descriptor = json_get(described, "request");
    AUTO_REQUEST struct request request = request_read(descriptor);

    *order = (struct machine_order){
        golden, .limits = {json_number(described, "cpus", 0), json_int(described, "memory", 0)},
        .closed = json_true(described, "closed"), .descriptor = descriptor};
    if (golden_open_for(golden, &request, descriptor) < 0)
        return -1;
    if (!json_is(described, "folder", golden->folder))
        return fail(ERROR_GOLDEN, "golden \"%s\" has been replaced", golden->name);
    if (mem_settings_read(&order->mem, request.mem, golden) < 0)
        return -1;
    order->mem.copy_first = true; /* no request is waiting for it yet */
    return net_settings_read(&order->net, request.net, NULL);
}

static int ask(const struct machine_order *order, const struct clone_settings *settings,
               const char *what)
{
    AUTO_JSON cJSON *described = prepared_order_describe(order);
    AUTO_FREE char *key = json_print(described);
    AUTO_CLOSE int server = service_connect("fc-clone", key);

    if (server < 0 || message_send(server,
                                   json_make("{'ask':%s,'order':%j,'count':%d,'linger':%f}", what,
                                             described, settings->prepared, settings->linger),
                                   NULL) < 0)
        return fail_context("the pool of prepared clones");
    return take_fd(&server);
}

int prepared_pool_hold(const struct machine_order *order, const struct clone_settings *settings)
{
    return ask(order, settings, "hold");
}

int prepared_pool_take(const struct machine_order *order, const struct clone_settings *settings,
                       int *pool)
{
    struct fds keeper = {0};

    *pool = ask(order, settings, "take");
    if (*pool >= 0)
        cJSON_Delete(message_receive(*pool, &keeper, deadline_in(ANSWER_SECONDS)));
    return keeper.count ? keeper.fd[0] : -1;
}

int prepared_pool_fill(const struct machine_order *order, const struct clone_settings *settings)
{
    AUTO_CLOSE int pool = ask(order, settings, "fill");
    AUTO_JSON cJSON *full =
        pool < 0 ? NULL : message_receive(pool, NULL, deadline_in(FILL_SECONDS));

    return full ? 0 : fail_context("cannot prepare a clone");
}
