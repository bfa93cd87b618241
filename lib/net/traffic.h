/*
 * A record of what passes through a slot, for --contacts and --pcap.
 *
 * It takes over the packet socket that every slot has for refusals, so a slot costs the same
 * whether or not it will be recorded. Widening that socket needs no privilege. Packets come through
 * a mapped ring, since an ordinary user's socket buffer would hold only a few of them.
 */
#pragma once

#include "net/contacts.h"
#include "net/settings.h"

enum { TRAFFIC_PCAP_MAX = 64 * MIB };

/* Zeroed, it records nothing. */
struct traffic {
    unsigned char *ring; /* NULL unless it records */
    size_t blocks, next;
    int fd, tap;
    bool wants_contacts;
    struct contacts contacts;
    struct buf pcap; /* the whole file; empty unless it is wanted */
    bool pcap_full, pcap_cut;
};

/* Does nothing unless the settings ask. `fd` is borrowed: it is the slot's SLOT_REFUSALS. */
int traffic_start(struct traffic *traffic, int fd, const struct net_settings *settings);
void traffic_stop(struct traffic *traffic);

/* Takes what has come, when `fd` is ready. `refused` is as for refusals_read(). */
void traffic_read(struct traffic *traffic, struct strings *refused);

/* Likewise, but it waits until it has every packet that has passed by now. */
void traffic_catch_up(struct traffic *traffic, struct strings *refused);

/* {"contacts", "contacts_cut", "pcap_bytes", "pcap_cut"}, where they apply. The caller owns it. */
cJSON *traffic_describe(const struct traffic *traffic);
