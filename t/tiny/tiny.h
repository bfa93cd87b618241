/* The two halves of the tiny guest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void guest_main(void);
void guest_receive(const uint8_t *bytes, size_t length);

void vsock_start(void);
void vsock_serve(void);
void vsock_send(const void *bytes, uint32_t length);

static inline void copy(void *to, const void *from, size_t length)
{
    for (size_t i = 0; i < length; i++)
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}
