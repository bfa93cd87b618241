/*
 * The tiny guest on Firecracker: entered in 64-bit mode, with one vsock connection at a time. It
 * needs no interrupts and only plain instructions, so it runs even on a KVM that cannot run Linux.
 */
#include "tiny.h"

enum { RX, TX, EVENTS, QUEUES, PAYLOAD_MAX = 4096, DEVICE_ID = 2, VSOCK_DEVICE = 19 };
enum { REQUEST = 1, RESPONSE = 2, DATA = 5 };

struct packet {
    uint64_t from_cid, to_cid;
    uint32_t from_port, to_port, length;
    uint16_t type, operation;
    uint32_t flags, room, taken;
} __attribute__((packed));

static struct packet reply;

/* Firecracker maps only the first GiB for us, and devices are in the fourth. */
static void map_devices(void)
{
    static uint64_t directory[512] __attribute__((aligned(4096)));
    uint64_t *top;

    for (uint64_t i = 0; i < 512; i++)
        directory[i] = (3ULL << 30 | i << 21) | 0x93;
    __asm__ volatile("mov %%cr3, %0" : "=r"(top));
    ((volatile uint64_t *)(top[0] & ~0xfffULL))[3] = (uintptr_t)directory | 3;
    __asm__ volatile("mov %0, %%cr3" : : "r"(top) : "memory");
}

/* KVM takes delivery mode 3 as a kick: it ends a halt, and delivers nothing. */
static void route_interrupts(void)
{
    volatile uint32_t *ioapic = (uint32_t *)0xfec00000, *lapic = (uint32_t *)0xfee00000;

    lapic[0xf0 / 4] = 0x1ff;
    for (uint32_t line = 5; line < 24; line++) {
        ioapic[0] = 0x10 + 2 * line;
        ioapic[4] = 3 << 8 | 0x40;
    }
}

void channel_start(void)
{
    volatile uint32_t *device = (uint32_t *)0xc0001000;

    map_devices();
    route_interrupts();
    while (device[DEVICE_ID] != VSOCK_DEVICE)
        device += 1024;
    virtio_start(device, 0, QUEUES);
    virtio_listen(RX, sizeof reply + PAYLOAD_MAX);
    virtio_listen(EVENTS, 4);
}

void halt(void)
{
    __asm__ volatile("hlt" : : : "memory");
}

static void transmit(uint16_t operation, const void *bytes, uint32_t length)
{
    reply.operation = operation;
    reply.length = length;
    virtio_send(TX, &reply, sizeof reply, bytes, length);
}

void channel_send(const void *bytes, uint32_t length)
{
    transmit(DATA, bytes, length < PAYLOAD_MAX ? length : PAYLOAD_MAX);
}

static void receive(const uint8_t *bytes, size_t length)
{
    const struct packet *packet = (const struct packet *)bytes;

    (void)length;
    if (packet->operation == REQUEST) {
        reply = (struct packet){packet->to_cid,    packet->from_cid, packet->to_port,
                                packet->from_port, .type = 1,        .room = 1 << 30};
        transmit(RESPONSE, NULL, 0);
    } else if (packet->operation == DATA) {
        reply.taken += packet->length;
        guest_receive((const uint8_t *)(packet + 1), packet->length);
    }
}

void channel_serve(void)
{
    for (;;) {
        /* Giving back an event's buffer acknowledges the reset that a snapshot causes. */
        bool reset = virtio_poll(EVENTS, NULL);
        if (!virtio_poll(RX, receive) && !reset)
            halt();
    }
}

__asm__(".globl _start\n_start: mov $0x300000, %rsp\ncall guest_main");
