#include "net/refusal.h"

#include "net/guest.h"

#include <arpa/inet.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>

enum { SEEN_BYTES = 128, KEPT = 8, READ_MAX = 1024, ICMP_HEADER = 8 };

int refusals_open(void)
{
    static struct sock_filter only_icmp_to_guest[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_PKTTYPE),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PACKET_OUTGOING, 0, 5),
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 9),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IPPROTO_ICMP, 2, 0),
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 6),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IPPROTO_ICMPV6, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SEEN_BYTES),
        BPF_STMT(BPF_RET | BPF_K, 0)};
    struct sock_fprog filter = {COUNT(only_icmp_to_guest), only_icmp_to_guest};
    struct sockaddr_ll tap = {AF_PACKET, htons(ETH_P_ALL), (int)if_nametoindex(GUEST_TAP)};
    AUTO_CLOSE int fd = socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) < 0 ||
        bind(fd, (struct sockaddr *)&tap, sizeof tap) < 0)
        return fail_errno("cannot watch the slot");
    return take_fd(&fd);
}

bool refusal_parse(const struct packet *packet, struct packet *refused)
{
    static const unsigned char prohibited[][2] = {{3, 13}, {1, 1}};

    return packet->protocol == (packet->v6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP) &&
           packet->length > ICMP_HEADER && !memcmp(packet->payload, prohibited[packet->v6], 2) &&
           !strcmp(packet->from, packet->v6 ? GATEWAY_ADDRESS6 : GATEWAY_ADDRESS) &&
           packet_parse(packet->payload + ICMP_HEADER, packet->length - ICMP_HEADER, refused);
}

void refusals_note(const struct packet *packet, struct strings *list)
{
    struct packet tried;

    if (!refusal_parse(packet, &tried) || tried.protocol != IPPROTO_TCP || tried.to_port < 0)
        return;
    AUTO_FREE char *refused = xformat(tried.v6 ? "[%s]:%d" : "%s:%d", tried.to, tried.to_port);
    if (!strings_have(list, refused))
        strings_add(list, TAKE(refused));
    if (list->count > KEPT) {
        free(list->item[0]);
        memmove(list->item, list->item + 1, list->count-- * sizeof *list->item);
    }
}

void refusals_read(int fd, struct strings *list)
{
    unsigned char bytes[SEEN_BYTES];
    struct packet packet;
    ssize_t got;

    for (int i = 0; i < READ_MAX && (got = read(fd, bytes, sizeof bytes)) > 0; i++)
        if (packet_parse(bytes, (size_t)got, &packet))
            refusals_note(&packet, list);
}
