/*
 * What all the slots of one pool have in common. It is a client's settings without the proxy's
 * address and password: a pool never learns those, so one pool serves every proxy.
 */
#pragma once

#include "net/settings.h"

/* Of a replay server, on loopback. */
struct replay_ports {
    int http, https, dns;
    struct strings tls; /* the ports at which the captured sites spoke HTTPS */
};

struct pool_settings {
    struct net_settings net;
    bool proxied;
    bool closed; /* its slots reach only what is allowed by name */
    bool replayed;
    struct replay_ports replay;
    struct strings nat64; /* prefixes, which the pool finds */
    cJSON *described;     /* what they were read from */
};

/* The JSON that is sent to a pool, and is its key. The caller owns it. `replay` may be NULL. */
cJSON *pool_settings_describe(const struct net_settings *net, bool closed,
                              const struct replay_ports *replay);

/* The reverse. Free the settings even if this fails. */
int pool_settings_read(struct pool_settings *settings, const cJSON *described);
void pool_settings_free(struct pool_settings *settings);

/* From {"http", "https", "dns", "tls":[...]}. The caller frees `tls`. */
struct replay_ports replay_ports_read(const cJSON *ports);
