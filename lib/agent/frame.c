#include "agent/frame.h"

int frame_take(struct buf *in, struct frame *frame)
{
    struct frame_header header;

    if (in->length < sizeof header)
        return 0;
    memcpy(&header, in->data, sizeof header);
    if (header.length > FRAME_PAYLOAD_MAX)
        return fail(ERROR_PROTOCOL, "the guest sent a frame of %u bytes; the limit is %d",
                    header.length, FRAME_PAYLOAD_MAX);
    if (in->length < sizeof header + header.length)
        return 0;
    *frame = (struct frame){header.type, header.stream, header.length, in->data + sizeof header};
    buf_drop(in, sizeof header + header.length);
    return 1;
}

void frame_add(struct buf *out, enum frame_type type, unsigned stream, const void *payload,
               size_t length)
{
    for (const char *next = payload;; next += FRAME_PAYLOAD_MAX) {
        struct frame_header header = {type, (uint16_t)stream,
                                      (uint32_t)MIN(length, FRAME_PAYLOAD_MAX)};
        buf_add(out, &header, sizeof header);
        buf_add(out, next, header.length);
        length -= header.length;
        if (!length)
            return;
    }
}

void frame_pack(struct buf *payload, char *const *strings)
{
    for (; strings && *strings; strings++)
        buf_add(payload, *strings, strlen(*strings) + 1);
}

struct strings frame_unpack(const char *payload, size_t length)
{
    struct strings strings = {0};

    for (size_t at = 0; at < length; at += strnlen(payload + at, length - at) + 1)
        strings_add(&strings, xstrndup(payload + at, length - at));
    return strings;
}
