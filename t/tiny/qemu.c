/*
 * The tiny guest on QEMU's microvm: entered in 32-bit mode by the PVH protocol, in which it stays,
 * with port 1 of a virtio console. The emulator ends a halt only for a real interrupt.
 */
#include "tiny.h"

enum { CONTROL_RX = 2, CONTROL_TX, RX, TX, QUEUES, PAYLOAD_MAX = 4096 };
enum { DEVICE_ID = 2, CONSOLE_DEVICE = 3, MANY_PORTS = 2, TRANSPORTS = 24, VECTOR = 0x40 };
enum { DEVICE_READY = 0, PORT_READY = 3, PORT_OPEN = 6 };

struct table_pointer {
    uint16_t limit;
    const void *base;
} __attribute__((packed));

static volatile uint32_t *const lapic = (uint32_t *)0xfee00000;
static volatile uint32_t *device;

/* It never returns from an interrupt: it drops the frame, and goes on after the halt. */
__attribute__((noinline)) void halt(void)
{
    __asm__ volatile("sti\n1: hlt\njmp 1b\n.globl interrupted\ninterrupted: add $12, %%esp"
                     :
                     :
                     : "memory");
    device[VIRTIO_INTERRUPT_ACK] = device[VIRTIO_INTERRUPTS];
    lapic[0xb0 / 4] = 0;
}

static void route_interrupt(volatile uint32_t *ioapic, uint32_t line)
{
    extern const char interrupted[];
    static const uint64_t segments[] = {0, 0x00cf9b000000ffff, 0x00cf93000000ffff};
    static uint32_t gates[VECTOR + 1][2];
    struct table_pointer gdt = {sizeof segments - 1, segments}, idt = {sizeof gates - 1, gates};

    gates[VECTOR][0] = 8U << 16 | ((uintptr_t)interrupted & 0xffff);
    gates[VECTOR][1] = ((uintptr_t)interrupted & 0xffff0000) | 0x8e00;
    __asm__ volatile("lgdt %0\nlidt %1" : : "m"(gdt), "m"(idt) : "memory");
    lapic[0xf0 / 4] = 0x1ff;
    lapic[0x350 / 4] = 1 << 16; /* the legacy controller's timer is not wanted */
    ioapic[0] = 0x10 + 2 * line;
    ioapic[4] = 1 << 15 | VECTOR; /* by level, so none is missed */
}

static void control(uint16_t event)
{
    struct {
        uint32_t port;
        uint16_t event, value;
    } message = {1, event, 1};

    virtio_send(CONTROL_TX, &message, sizeof message, NULL, 0);
}

/* Under emulation there is a second IO-APIC, which is virtio's alone. */
void channel_start(void)
{
    volatile uint32_t *first = (uint32_t *)0xfec00000, *second = (uint32_t *)0xfec10000;

    second[0] = 1;
    bool has_second = (second[4] >> 16 & 0xff) == TRANSPORTS - 1;
    for (uint32_t line = 0; line < TRANSPORTS && !device; line++) {
        volatile uint32_t *transport = (uint32_t *)0xfeb00000 + 128 * line;
        if (transport[DEVICE_ID] == CONSOLE_DEVICE) {
            device = transport;
            route_interrupt(has_second ? second : first, has_second ? line : 16 + line);
        }
    }
    virtio_start(device, MANY_PORTS, QUEUES);
    virtio_listen(CONTROL_RX, 64);
    virtio_listen(RX, PAYLOAD_MAX);
    control(DEVICE_READY);
    control(PORT_READY);
    control(PORT_OPEN);
}

void channel_send(const void *bytes, uint32_t length)
{
    virtio_send(TX, NULL, 0, bytes, length < PAYLOAD_MAX ? length : PAYLOAD_MAX);
}

void channel_serve(void)
{
    for (;;) {
        bool told = virtio_poll(CONTROL_RX, NULL);
        if (!virtio_poll(RX, guest_receive) && !told)
            halt();
    }
}

/* The note of type 18 gives the entry point. */
__asm__(".pushsection .note.Xen, \"a\", @note\n.balign 4\n.long 4, 8, 18\n.asciz \"Xen\"\n"
        ".long _start, 0\n.popsection\n"
        ".globl _start\n_start: mov $0x300000, %esp\ncall guest_main");
