/* The parts of the tiny guest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* guest.c: what it does. */
void guest_main(void);
void guest_receive(const uint8_t *bytes, size_t length);

/* firecracker.c or qemu.c: the stream to the host, and a wait for any device. */
void channel_start(void);
void channel_serve(void);
void channel_send(const void *bytes, uint32_t length);
void halt(void);

/* virtio.c: one device on the MMIO transport. */
enum { VIRTIO_BUFFER = 4096 + 64, VIRTIO_INTERRUPTS = 24, VIRTIO_INTERRUPT_ACK };
void virtio_start(volatile uint32_t *registers, uint32_t features, int queues);

/* Gives a queue empty buffers; and calls `receive`, which may be NULL, with each that was filled.
 */
void virtio_listen(int queue, uint32_t length);
bool virtio_poll(int queue, void (*receive)(const uint8_t *bytes, size_t length));

/* Sends a header and a body in one buffer. */
void virtio_send(int queue, const void *head, uint32_t head_length, const void *body,
                 uint32_t body_length);

static inline void copy(void *to, const void *from, size_t length)
{
    for (size_t i = 0; i < length; i++)
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}
