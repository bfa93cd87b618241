/* The headers of an IP packet from or to a guest. Every byte of it is hostile. */
#pragma once

#include "base/scope.h"

#include <netinet/in.h>

struct packet {
    char from[INET6_ADDRSTRLEN], to[INET6_ADDRSTRLEN];
    bool v6;
    int protocol;
    int from_port, to_port; /* -1 unless it is TCP or UDP, and shows them */

    /* What follows the header of TCP or UDP, or else of IP. It may be cut short. */
    const unsigned char *payload;
    size_t length;
};

/* False for what is not IP, and for a fragment other than the first, which has no ports. */
bool packet_parse(const unsigned char *bytes, size_t length, struct packet *packet);

static inline int packet_u16(const unsigned char *bytes)
{
    return bytes[0] << 8 | bytes[1];
}
