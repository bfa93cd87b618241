#include "net/pool_settings.h"

static cJSON *describe_ports(const struct replay_ports *ports)
{
    cJSON *described = json_make("{'http':%d,'https':%d,'dns':%d,'tls':[]}", ports->http,
                                 ports->https, ports->dns);

    STRINGS_EACH (port, ports->tls)
        json_append(described, "tls", cJSON_CreateNumber(strtod(port, NULL)));
    return described;
}

cJSON *pool_settings_describe(const struct net_settings *net, bool closed,
                              const struct replay_ports *replay)
{
    cJSON *described = json_make("{'mode':%s}", net->mode == NET_VETH ? "veth" : "user");
    AUTO_JSON cJSON *rest = json_make("{'range':%s,'pool':%d,'proxied':%b,'closed':%b}", net->range,
                                      net->pool, net->proxy != NULL, closed);

    json_set(described, "allow", json_of_strings(&net->allow));
    json_set(described, "deny", json_of_strings(&net->deny));
    json_set(described, "dns", json_of_strings(&net->dns));
    json_merge(described, rest);
    if (replay)
        json_set(described, "replay", describe_ports(replay));
    return described;
}

struct replay_ports replay_ports_read(const cJSON *ports)
{
    struct replay_ports read = {json_int(ports, "http", 0), json_int(ports, "https", 0),
                                json_int(ports, "dns", 0)};
    const cJSON *port;

    cJSON_ArrayForEach (port, json_get(ports, "tls"))
        strings_add(&read.tls, xformat("%d", port->valueint));
    return read;
}

int pool_settings_read(struct pool_settings *settings, const cJSON *described)
{
    AUTO_JSON cJSON *net = json_copy(described);
    const cJSON *replay = json_get(described, "replay");

    *settings = (struct pool_settings){.proxied = json_true(described, "proxied"),
                                       .closed = json_true(described, "closed"),
                                       .replayed = replay,
                                       .replay = replay_ports_read(replay),
                                       .described = json_copy(described)};
    json_remove(net, "replay"); /* here it is ports, and not captures */
    return net_settings_read(&settings->net, net, NULL);
}

void pool_settings_free(struct pool_settings *settings)
{
    net_settings_free(&settings->net);
    strings_free(&settings->replay.tls);
    strings_free(&settings->nat64);
    cJSON_Delete(TAKE(settings->described));
}
