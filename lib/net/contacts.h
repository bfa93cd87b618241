/*
 * Where a guest tried to go, worked out from the packets in its slot. Nothing that the guest sends
 * can remove an entry or make one allowed, and names are believed only from the slot's resolvers.
 */
#pragma once

#include "base/json.h"
#include "net/packet.h"

enum { CONTACTS_MAX = 1000, CONTACTS_NAMES_MAX = 1000, CONTACTS_ADDRESSES_MAX = 64 };

enum packet_way { PACKET_FROM_GUEST, PACKET_TO_GUEST, PACKET_TO_UPLINK };

/* Zeroed, it is empty. */
struct contacts {
    bool proxied; /* set by the caller: the addresses that DNS gives are made up */
    bool cut;
    struct contact *each;
    size_t count;
    struct lookup *lookups;
    size_t lookup_count;
};

void contacts_see(struct contacts *contacts, enum packet_way way, const struct packet *packet);

/* A result's "contacts", which the caller owns. */
cJSON *contacts_describe(const struct contacts *contacts);

void contacts_free(struct contacts *contacts);
