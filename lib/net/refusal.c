#include "net/refusal.h"

#include "net/guest.h"

#include <arpa/inet.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>

enum { SEEN_BYTES = 128, KEPT = 8, READ_MAX = 1024 };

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

char *refusal_parse(const unsigned char *packet, size_t length)
{
    /* Offsets into an IP header; the error quotes a second one after its own 8 bytes. */
    static const struct layout {
        int family;
        size_t header, protocol, from, to;
        unsigned char first, icmp, type, code;
        const char *gateway;
    } layouts[] = {{AF_INET, 20, 9, 12, 16, 0x45, IPPROTO_ICMP, 3, 13, GATEWAY_ADDRESS},
                   {AF_INET6, 40, 6, 8, 24, 0x60, IPPROTO_ICMPV6, 1, 1, GATEWAY_ADDRESS6}};
    const struct layout *ip = &layouts[length && packet[0] >> 4 == 6];
    char from[INET6_ADDRSTRLEN], to[INET6_ADDRSTRLEN];
    bool v6 = ip->family == AF_INET6;

    if (length < 2 * ip->header + 12)
        return NULL;
    const unsigned char *icmp = packet + ip->header, *quoted = icmp + 8;
    inet_ntop(ip->family, packet + ip->from, from, sizeof from);
    inet_ntop(ip->family, quoted + ip->to, to, sizeof to);
    int port = quoted[ip->header + 2] << 8 | quoted[ip->header + 3];
    if (packet[ip->protocol] != ip->icmp || icmp[0] != ip->type || icmp[1] != ip->code ||
        strcmp(from, ip->gateway) != 0 || (!v6 && quoted[0] != ip->first) ||
        quoted[ip->protocol] != IPPROTO_TCP)
        return NULL;
    return xformat("%s%s%s:%d", v6 ? "[" : "", to, v6 ? "]" : "", port);
}

void refusals_read(int fd, struct strings *list)
{
    unsigned char packet[SEEN_BYTES];
    ssize_t got;

    for (int i = 0; i < READ_MAX && (got = read(fd, packet, sizeof packet)) > 0; i++) {
        AUTO_FREE char *refused = refusal_parse(packet, (size_t)got);
        if (refused && !strings_have(list, refused))
            strings_add(list, TAKE(refused));
        if (list->count > KEPT) {
            free(list->item[0]);
            memmove(list->item, list->item + 1, list->count-- * sizeof *list->item);
        }
    }
}
