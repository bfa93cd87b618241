#include "net/packet.h"

#include <arpa/inet.h>

enum { HEADER4 = 20, HEADER6 = 40, EXTENSION = 8, UDP_HEADER = 8, TCP_HEADER = 20 };

static void skip(struct packet *packet, size_t length)
{
    length = MIN(length, packet->length);
    packet->payload += length;
    packet->length -= length;
}

static bool parse4(struct packet *packet)
{
    const unsigned char *header = packet->payload;
    size_t size = (size_t)(header[0] & 15) * 4;

    inet_ntop(AF_INET, header + 12, packet->from, sizeof packet->from);
    inet_ntop(AF_INET, header + 16, packet->to, sizeof packet->to);
    packet->protocol = header[9];
    skip(packet, size);
    return size >= HEADER4 && !(packet_u16(header + 6) & 0x1fff);
}

static bool is_extension(int protocol)
{
    return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
           protocol == IPPROTO_FRAGMENT || protocol == IPPROTO_DSTOPTS;
}

static bool parse6(struct packet *packet)
{
    inet_ntop(AF_INET6, packet->payload + 8, packet->from, sizeof packet->from);
    inet_ntop(AF_INET6, packet->payload + 24, packet->to, sizeof packet->to);
    packet->protocol = packet->payload[6];
    skip(packet, HEADER6);
    while (is_extension(packet->protocol) && packet->length >= EXTENSION) {
        const unsigned char *header = packet->payload;
        bool fragment = packet->protocol == IPPROTO_FRAGMENT;
        if (fragment && packet_u16(header + 2) >> 3)
            return false;
        packet->protocol = header[0];
        skip(packet, (size_t)EXTENSION * (fragment ? 1 : 1 + header[1]));
    }
    return true;
}

bool packet_parse(const unsigned char *bytes, size_t length, struct packet *packet)
{
    int version = length ? bytes[0] >> 4 : 0;

    *packet = (struct packet){
        .v6 = version == 6, .from_port = -1, .to_port = -1, .payload = bytes, .length = length};
    if (!(packet->v6 ? length >= HEADER6 && parse6(packet)
                     : version == 4 && length >= HEADER4 && parse4(packet)))
        return false;
    if ((packet->protocol != IPPROTO_TCP && packet->protocol != IPPROTO_UDP) || packet->length < 4)
        return true;
    packet->from_port = packet_u16(packet->payload);
    packet->to_port = packet_u16(packet->payload + 2);
    skip(packet, packet->protocol == IPPROTO_UDP ? UDP_HEADER
                 : packet->length < TCP_HEADER   ? TCP_HEADER
                                                 : (size_t)(packet->payload[12] >> 4) * 4);
    return true;
}
