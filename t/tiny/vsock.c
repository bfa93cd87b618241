/* A virtio-vsock driver for one connection at a time, on Firecracker's MMIO transport. */
#include "tiny.h"

enum { RX, TX, EVENTS, QUEUES, RING = 8, BUFFER = 4096, VSOCK_DEVICE = 19 };
enum { REQUEST = 1, RESPONSE = 2, DATA = 5 };

/* Registers, in 32-bit words. */
enum { DEVICE_ID = 2, FEATURES = 8, FEATURES_HALF, QUEUE = 12, QUEUE_SIZE = 14, QUEUE_READY = 17 };
enum {
    NOTIFY = 20,
    INTERRUPTS,
    INTERRUPT_ACK = 25,
    STATUS = 28,
    TABLE = 32,
    OFFERED = 36,
    USED = 40
};

struct packet {
    uint64_t from_cid, to_cid;
    uint32_t from_port, to_port, length;
    uint16_t type, operation;
    uint32_t flags, room, taken;
} __attribute__((packed));

static volatile struct queue {
    struct {
        uint64_t address;
        uint32_t length;
        uint16_t writable, next;
    } table[RING];
    struct {
        uint16_t flags, index, ring[RING], unused[2];
    } offered;
    struct {
        uint16_t flags, index;
        struct {
            uint32_t id, length;
        } ring[RING];
        uint16_t unused;
    } used;
    uint16_t seen;
} __attribute__((aligned(4096))) queues[QUEUES];

static uint8_t buffers[QUEUES][RING][sizeof(struct packet) + BUFFER];
static volatile uint32_t *device;
static struct packet reply;

static void offer(int which, uint16_t slot, uint32_t length)
{
    volatile struct queue *queue = &queues[which];

    queue->table[slot].address = (uintptr_t)buffers[which][slot];
    queue->table[slot].length = length;
    queue->table[slot].writable = which == TX ? 0 : 2;
    queue->offered.ring[queue->offered.index % RING] = slot;
    queue->offered.index++;
    device[NOTIFY] = which;
}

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

void vsock_start(void)
{
    map_devices();
    route_interrupts();
    for (device = (uint32_t *)0xc0001000; device[DEVICE_ID] != VSOCK_DEVICE;)
        device += 1024;
    device[STATUS] = 1;
    device[STATUS] = 3;
    device[FEATURES_HALF] = 1;
    device[FEATURES] = 1; /* virtio 1.0 */
    device[STATUS] = 11;
    for (int which = 0; which < QUEUES; which++) {
        device[QUEUE] = which;
        device[QUEUE_SIZE] = RING;
        device[TABLE] = (uintptr_t)queues[which].table;
        device[OFFERED] = (uintptr_t)&queues[which].offered;
        device[USED] = (uintptr_t)&queues[which].used;
        device[QUEUE_READY] = 1;
    }
    device[STATUS] = 15;
    for (int slot = 0; slot < RING; slot++) {
        offer(RX, slot, sizeof buffers[0][0]);
        offer(EVENTS, slot, 4);
    }
}

static void halt(void)
{
    __asm__ volatile("hlt" : : : "memory");
}

static void transmit(uint16_t operation, const void *bytes, uint32_t length)
{
    uint16_t slot = queues[TX].offered.index % RING;

    while ((uint16_t)(queues[TX].offered.index - queues[TX].used.index) == RING)
        halt();
    reply.operation = operation;
    reply.length = length;
    copy(buffers[TX][slot], &reply, sizeof reply);
    copy(buffers[TX][slot] + sizeof reply, bytes, length);
    offer(TX, slot, sizeof reply + length);
}

void vsock_send(const void *bytes, uint32_t length)
{
    transmit(DATA, bytes, length < BUFFER ? length : BUFFER);
}

static void receive(const struct packet *packet)
{
    if (packet->operation == REQUEST) {
        reply = (struct packet){packet->to_cid,    packet->from_cid, packet->to_port,
                                packet->from_port, .type = 1,        .room = 1 << 30};
        transmit(RESPONSE, NULL, 0);
    } else if (packet->operation == DATA) {
        reply.taken += packet->length;
        guest_receive((const uint8_t *)(packet + 1), packet->length);
    }
}

void vsock_serve(void)
{
    for (;;) {
        bool idle = true;
        /* Giving back an event's buffer acknowledges the reset that a snapshot causes. */
        for (int which = EVENTS; which >= RX; which -= EVENTS) {
            volatile struct queue *queue = &queues[which];
            for (; queue->seen != queue->used.index; queue->seen++, idle = false) {
                uint16_t slot = queue->used.ring[queue->seen % RING].id;
                if (which == RX)
                    receive((const struct packet *)buffers[RX][slot]);
                offer(which, slot, queue->table[slot].length);
            }
        }
        if (idle)
            halt();
    }
}
