/* Frames of the agent protocol, in and out of byte queues. */
#pragma once

#include "agent/protocol.h"
#include "base/file.h"

struct frame {
    uint16_t type, stream;
    size_t length;
    const char *payload; /* inside the queue: good until more is added to it */
};

/* 1 with the next frame, 0 until more has arrived, or -1 if it is too long. */
int frame_take(struct buf *in, struct frame *frame);

/* A payload too long for one frame is split over several. */
void frame_add(struct buf *out, enum frame_type type, unsigned stream, const void *payload,
               size_t length);

/* Lists of strings, as payloads. */
void frame_pack(struct buf *payload, char *const *strings);
struct strings frame_unpack(const char *payload, size_t length);
