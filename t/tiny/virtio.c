/* Split rings on virtio's MMIO transport, with one buffer for each descriptor. */
#include "tiny.h"

enum { QUEUES = 6, RING = 8, DEVICE_WRITES = 2 };

/* Registers, in 32-bit words. */
enum { FEATURES = 8, FEATURES_HALF, QUEUE = 12, QUEUE_SIZE = 14, QUEUE_READY = 17 };
enum { NOTIFY = 20, STATUS = 28, TABLE = 32, OFFERED = 36, USED = 40 };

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

static uint8_t buffers[QUEUES][RING][VIRTIO_BUFFER];
static volatile uint32_t *device;

static void offer(int which, uint16_t slot, uint32_t length, uint16_t flags)
{
    volatile struct queue *queue = &queues[which];

    queue->table[slot].address = (uintptr_t)buffers[which][slot];
    queue->table[slot].length = length;
    queue->table[slot].writable = flags;
    queue->offered.ring[queue->offered.index % RING] = slot;
    queue->offered.index++;
    device[NOTIFY] = which;
}

void virtio_start(volatile uint32_t *registers, uint32_t features, int count)
{
    device = registers;
    device[STATUS] = 1;
    device[STATUS] = 3;
    device[FEATURES] = features;
    device[FEATURES_HALF] = 1;
    device[FEATURES] = 1; /* virtio 1.0 */
    device[STATUS] = 11;
    for (int which = 0; which < count; which++) {
        device[QUEUE] = which;
        device[QUEUE_SIZE] = RING;
        device[TABLE] = (uintptr_t)queues[which].table;
        device[OFFERED] = (uintptr_t)&queues[which].offered;
        device[USED] = (uintptr_t)&queues[which].used;
        device[QUEUE_READY] = 1;
    }
    device[STATUS] = 15;
}

void virtio_listen(int which, uint32_t length)
{
    for (int slot = 0; slot < RING; slot++)
        offer(which, slot, length, DEVICE_WRITES);
}

bool virtio_poll(int which, void (*receive)(const uint8_t *bytes, size_t length))
{
    volatile struct queue *queue = &queues[which];
    bool any = false;

    for (; queue->seen != queue->used.index; queue->seen++, any = true) {
        uint16_t slot = queue->used.ring[queue->seen % RING].id;
        if (receive)
            receive(buffers[which][slot], queue->used.ring[queue->seen % RING].length);
        offer(which, slot, queue->table[slot].length, DEVICE_WRITES);
    }
    return any;
}

void virtio_send(int which, const void *head, uint32_t head_length, const void *body,
                 uint32_t body_length)
{
    uint16_t slot = queues[which].offered.index % RING;

    while ((uint16_t)(queues[which].offered.index - queues[which].used.index) == RING)
        halt();
    copy(buffers[which][slot], head, head_length);
    copy(buffers[which][slot] + head_length, body, body_length);
    offer(which, slot, head_length + body_length, 0);
}
