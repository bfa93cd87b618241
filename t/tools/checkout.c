/*
 * Checks veth slots out of a warm pool, for the benchmark of slots.
 *
 *   checkout LIVE TOTAL ADDRESS
 *
 * It holds LIVE at once, and goes on to TOTAL. In each it plays the guest, and sends its first
 * packet: a SYN to port 80 of ADDRESS.
 */
#include "base/service.h"
#include "base/wait.h"
#include "cli/cli.h"
#include "net/guest.h"
#include "net/slot.h"

#include <arpa/inet.h>
#include <linux/ethtool.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <linux/sockios.h>
#include <net/ethernet.h>
#include <netinet/ether.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>

struct syn {
    struct ether_header link;
    struct iphdr ip;
    struct tcphdr tcp;
} __attribute__((packed));

static uint16_t checksum(const void *bytes, size_t length, uint32_t sum)
{
    for (const unsigned char *at = bytes; length; at += 2, length -= 2)
        sum += (uint32_t)(at[0] << 8 | at[1]);
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return htons((uint16_t)~sum);
}

static int open_tap(const struct slot *slot)
{
    AUTO_CLOSE int outside = open("/proc/self/ns/net", O_RDONLY);
    struct ifreq request = {.ifr_name = GUEST_TAP, .ifr_flags = IFF_TAP | IFF_NO_PI};

    setns(slot->fds.fd[SLOT_NETNS], CLONE_NEWNET);
    AUTO_CLOSE int tap = open("/dev/net/tun", O_RDWR);
    int result = ioctl(tap, TUNSETIFF, &request);

    /* The kernel starts the link's queue a moment later; asking for its state makes that now. */
    AUTO_CLOSE int inside = socket(AF_INET, SOCK_DGRAM, 0);
    request.ifr_data = &(struct ethtool_value){.cmd = ETHTOOL_GLINK};
    ioctl(inside, SIOCETHTOOL, &request);
    setns(outside, CLONE_NEWNET);
    return result < 0 ? fail_errno("cannot open the tap") : take_fd(&tap);
}

/* The time until the SYN is answered. Any ARP on the tap is a failure. */
static double first_packet_ms(const struct slot *slot, const char *address)
{
    AUTO_CLOSE int tap = open_tap(slot);
    struct syn syn = {
        .link.ether_type = htons(ETHERTYPE_IP),
        .ip = {.version = 4,
               .ihl = 5,
               .tot_len = htons(40),
               .ttl = 64,
               .protocol = IPPROTO_TCP,
               .saddr = inet_addr(GUEST_ADDRESS),
               .daddr = inet_addr(address)},
        .tcp = {
            .source = htons(40000), .dest = htons(80), .doff = 5, .syn = 1, .window = htons(1000)}};

    memcpy(syn.link.ether_dhost, ether_aton(GATEWAY_MAC), ETH_ALEN);
    memcpy(syn.link.ether_shost, ether_aton(GUEST_MAC), ETH_ALEN);
    syn.ip.check = checksum((char *)&syn + offsetof(struct syn, ip), 20, 0);
    syn.tcp.check = checksum((char *)&syn + offsetof(struct syn, ip.saddr), 28, IPPROTO_TCP + 20);
    double start = now_ms();
    if (tap < 0 || write_all(tap, &syn, sizeof syn, NO_DEADLINE) < 0)
        return -1;
    while (wait_fd(tap, POLLIN, start + 5000) == 0 && read(tap, &syn, sizeof syn) > 0) {
        if (syn.link.ether_type == htons(ETHERTYPE_ARP))
            return fail(ERROR_SYSTEM, "the slot asked for the guest's address");
        if (syn.link.ether_type == htons(ETHERTYPE_IP) && syn.ip.protocol == IPPROTO_TCP)
            return now_ms() - start;
    }
    return fail_context("the first packet");
}

static int pool_figure(const char *name)
{
    AUTO_JSON cJSON *pools = service_ask_all("fc-netslot.", json_make("{'ask':'stats'}"));
    return json_int(cJSON_GetArrayItem(pools, 0), name, 0);
}

static int run(const cJSON *options, const struct strings *operands)
{
    long live = strtol(operands->item[0], NULL, 10), total = strtol(operands->item[1], NULL, 10);
    AUTO_JSON cJSON *asked = json_make("{'mode':'veth','pool':2,'linger':60}");
    AUTO_NET_SETTINGS struct net_settings settings = {0};
    AUTO_FREE struct slot *slots = xalloc((size_t)live * sizeof *slots);
    AUTO_CLOSE int held =
        net_settings_read(&settings, asked, NULL) < 0 ? -1 : net_hold(&settings, NULL);

    (void)options;
    for (long i = 0; i < total && held >= 0; i++) {
        struct slot *slot = &slots[i % live];
        if (i >= live)
            slot_release(slot);
        for (int tries = 0; tries < 2000 && pool_figure("ready") < 2; tries++)
            usleep(5000);
        double start = now_ms();
        if (slot_request(slot, &settings, false, NULL) < 0 || slot_await(slot, deadline_in(60)) < 0)
            return -1;
        double ms = now_ms() - start, packet_ms = first_packet_ms(slot, operands->item[2]);
        slot_announce(slot);
        AUTO_JSON cJSON *line = json_make("{'arm':'checkout','ms':%f,'packet_ms':%f,'live':%d}", ms,
                                          packet_ms, pool_figure("in_use"));
        if (packet_ms < 0 || cli_print(line) < 0)
            return -1;
    }
    return held < 0 ? -1 : 0;
}

int main(int argc, char **argv)
{
    static const struct command command = {
        NULL, "LIVE TOTAL ADDRESS", "Checks out slots.", "", {0}, 3, 3, run};

    (void)argc;
    return cli_main("checkout", (const struct command *[]){&command, NULL}, argv);
}
