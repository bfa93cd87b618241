/* What a clone may reach, and how: a descriptor's "net". See fc-netslot(1). */
#pragma once

#include "base/options.h"

enum net_mode { NET_USER, NET_VETH };

extern const struct option_spec net_options[];

/* Zeroed, it is empty. */
struct net_settings {
    enum net_mode mode;
    struct strings allow, deny, dns;
    char *proxy; /* or NULL */
    char *range;
    bool online, contacts, pcap;
    int pool;
    double linger;

    /* With captures, a slot leads only to the server that replays them. */
    struct replay_settings {
        struct strings captures;
        char *log; /* or NULL */
        double linger;
    } replay;

    cJSON *described; /* after net_settings_read(): as the descriptor should now have them */
};

#define AUTO_NET_SETTINGS __attribute__((cleanup(net_settings_free)))

struct net_settings net_settings_default(void);

/* Checks `net`, and `more` over it. Either may be NULL. Free the settings even if this fails. */
int net_settings_read(struct net_settings *settings, const cJSON *net, const cJSON *more);
void net_settings_free(struct net_settings *settings);
