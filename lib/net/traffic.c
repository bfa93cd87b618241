#include "net/traffic.h"

#include "base/wait.h"
#include "net/refusal.h"

#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <sys/mman.h>

/* The kernel hands a block over when it is full, or after BLOCK_MS. */
enum { BLOCK_BYTES = 256 * KIB, BLOCK_MS = 8, PCAP_BLOCKS = 64, CONTACTS_BLOCKS = 16 };
enum {
    WHOLE_BYTES = 128 * KIB,
    DNS_BYTES = 8 * KIB,
    CATCH_UP_SECONDS = 2,
    LINKTYPE_LINUX_SLL = 113
};

static void begin_pcap(struct buf *file)
{
    struct {
        uint32_t magic;
        uint16_t major, minor;
        uint32_t unused[2], snap_length, link_type;
    } header = {0xa1b2c3d4, 2, 4, {0}, WHOLE_BYTES, LINKTYPE_LINUX_SLL};

    buf_add(file, &header, sizeof header);
}

static void add_to_pcap(struct traffic *traffic, const struct tpacket3_hdr *frame,
                        const struct sockaddr_ll *link, const unsigned char *bytes)
{
    struct {
        uint16_t way, hardware, address_length;
        unsigned char address[8];
        uint16_t protocol;
    } cooked = {htons(link->sll_pkttype), htons(link->sll_hatype), htons(link->sll_halen),
                .protocol = link->sll_protocol};
    uint32_t record[] = {frame->tp_sec, frame->tp_nsec / 1000, sizeof cooked + frame->tp_snaplen,
                         sizeof cooked + frame->tp_len};

    if (traffic->pcap.length + sizeof record + record[2] > TRAFFIC_PCAP_MAX) {
        traffic->pcap_cut = traffic->pcap_full = true;
        return;
    }
    memcpy(cooked.address, link->sll_addr, MIN(link->sll_halen, sizeof cooked.address));
    buf_add(&traffic->pcap, record, sizeof record);
    buf_add(&traffic->pcap, &cooked, sizeof cooked);
    buf_add(&traffic->pcap, bytes, frame->tp_snaplen);
}

/* The socket now hears the uplink too, which shows what the policy let out. */
int traffic_start(struct traffic *traffic, int fd, const struct net_settings *settings)
{
    size_t blocks = settings->pcap ? PCAP_BLOCKS : CONTACTS_BLOCKS;
    struct sock_filter all = BPF_STMT(BPF_RET | BPF_K, settings->pcap ? WHOLE_BYTES : DNS_BYTES);
    struct tpacket_req3 ring = {BLOCK_BYTES, blocks, BLOCK_BYTES, blocks, BLOCK_MS};
    struct sockaddr_ll tap = {0}, every = {AF_PACKET, htons(ETH_P_ALL)};
    void *mapped;

    if (!settings->contacts && !settings->pcap)
        return 0;
    if (getsockname(fd, (struct sockaddr *)&tap, &(socklen_t){sizeof tap}) < 0 ||
        setsockopt(fd, SOL_PACKET, PACKET_VERSION, &(int){TPACKET_V3}, sizeof(int)) < 0 ||
        setsockopt(fd, SOL_PACKET, PACKET_RX_RING, &ring, sizeof ring) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &(struct sock_fprog){1, &all},
                   sizeof(struct sock_fprog)) < 0 ||
        bind(fd, (struct sockaddr *)&every, sizeof every) < 0 ||
        (mapped = mmap(NULL, blocks * BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) ==
            MAP_FAILED)
        return fail_errno("cannot record the slot's packets");
    *traffic = (struct traffic){mapped,
                                blocks,
                                .fd = fd,
                                .tap = tap.sll_ifindex,
                                .wants_contacts = settings->contacts,
                                .contacts.proxied = settings->proxy};
    if (settings->pcap)
        begin_pcap(&traffic->pcap);
    return 0;
}

void traffic_stop(struct traffic *traffic)
{
    if (traffic->ring)
        munmap(traffic->ring, traffic->blocks * BLOCK_BYTES);
    contacts_free(&traffic->contacts);
    buf_free(&traffic->pcap);
    *traffic = (struct traffic){0};
}

static void see(struct traffic *traffic, const struct tpacket3_hdr *frame, struct strings *refused)
{
    const unsigned char *start = (const unsigned char *)frame, *bytes = start + frame->tp_mac;
    const struct sockaddr_ll *link = (const void *)(start + TPACKET_ALIGN(sizeof *frame));
    bool at_tap = link->sll_ifindex == traffic->tap,
         outgoing = link->sll_pkttype == PACKET_OUTGOING;
    int type = ntohs(link->sll_protocol);
    struct packet packet;

    if (at_tap && traffic->pcap.length && !traffic->pcap_full)
        add_to_pcap(traffic, frame, link, bytes);
    /* No honest guest tags its frames, and the kernel may forward what the tags hide from us. */
    traffic->contacts.cut |= type == ETH_P_8021Q || type == ETH_P_8021AD;
    if ((type != ETH_P_IP && type != ETH_P_IPV6) || (!at_tap && !outgoing) ||
        !packet_parse(bytes, frame->tp_snaplen, &packet))
        return;
    if (at_tap && outgoing)
        refusals_note(&packet, refused);
    if (traffic->wants_contacts)
        contacts_see(&traffic->contacts,
                     !at_tap    ? PACKET_TO_UPLINK
                     : outgoing ? PACKET_TO_GUEST
                                : PACKET_FROM_GUEST,
                     &packet);
}

static struct tpacket_hdr_v1 *next_block(const struct traffic *traffic, unsigned char **start)
{
    *start = traffic->ring + traffic->next * BLOCK_BYTES;
    return &((struct tpacket_block_desc *)*start)->hdr.bh1;
}

static bool read_block(struct traffic *traffic, struct strings *refused)
{
    unsigned char *at;
    struct tpacket_hdr_v1 *block = next_block(traffic, &at);

    if (!(__atomic_load_n(&block->block_status, __ATOMIC_ACQUIRE) & TP_STATUS_USER))
        return false;
    at += block->offset_to_first_pkt;
    for (uint32_t left = block->num_pkts; left--; at += ((struct tpacket3_hdr *)at)->tp_next_offset)
        see(traffic, (struct tpacket3_hdr *)at, refused);
    block->num_pkts = 0;
    __atomic_store_n(&block->block_status, TP_STATUS_KERNEL, __ATOMIC_RELEASE);
    traffic->next = (traffic->next + 1) % traffic->blocks;
    return true;
}

void traffic_read(struct traffic *traffic, struct strings *refused)
{
    for (size_t i = 0; i < traffic->blocks && read_block(traffic, refused); i++)
        continue;
}

void traffic_catch_up(struct traffic *traffic, struct strings *refused)
{
    struct tpacket_stats_v3 counts = {0};
    unsigned char *unused;
    bool late = false;

    traffic_read(traffic, refused);
    if (__atomic_load_n(&next_block(traffic, &unused)->num_pkts, __ATOMIC_RELAXED))
        late = wait_fd(traffic->fd, POLLIN, deadline_in(CATCH_UP_SECONDS)) < 0;
    traffic_read(traffic, refused);
    getsockopt(traffic->fd, SOL_PACKET, PACKET_STATISTICS, &counts, &(socklen_t){sizeof counts});
    traffic->contacts.cut |= late || counts.tp_drops;
    traffic->pcap_cut |= late || counts.tp_drops;
}

cJSON *traffic_describe(const struct traffic *traffic)
{
    cJSON *described = cJSON_CreateObject();

    if (traffic->wants_contacts) {
        json_set(described, "contacts", contacts_describe(&traffic->contacts));
        json_set(described, "contacts_cut", cJSON_CreateBool(traffic->contacts.cut));
    }
    if (traffic->pcap.length) {
        json_set_number(described, "pcap_bytes", (double)traffic->pcap.length);
        json_set(described, "pcap_cut", cJSON_CreateBool(traffic->pcap_cut));
    }
    return described;
}
