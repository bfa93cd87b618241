#include "image/webp.h"

#include "image/png.h"

#include <webp/decode.h>
#include <webp/encode.h>

static int decode(const struct buf *file, size_t rows, struct image *image)
{
    return png_alpha_codec.decode(file, rows, image);
}

static void put(uint8_t *at, size_t number, int bytes)
{
    for (int i = 0; i < bytes; i++)
        at[i] = (uint8_t)(number >> 8 * i);
}

/* Adds the VP8X header that Chromium's files have, so the size is always at the same offset. */
static void add_extended(const uint8_t *bytes, size_t length, size_t width, size_t height,
                         struct buf *file)
{
    enum { RIFF = 12, EXTENSION = 18, HAS_ALPHA = 0x10 };
    uint8_t head[RIFF + EXTENSION] = "RIFF\0\0\0\0WEBPVP8X\12";
    WebPBitstreamFeatures features = {0};
    bool extended = !memcmp(bytes + RIFF, "VP8X", 4);

    WebPGetFeatures(bytes, length, &features);
    put(head + 4, length + EXTENSION - 8, 4);
    put(head + 20, features.has_alpha ? HAS_ALPHA : 0, 1);
    put(head + 24, width - 1, 3);
    put(head + 27, height - 1, 3);
    buf_add(file, extended ? bytes : head, extended ? RIFF : sizeof head);
    buf_add(file, bytes + RIFF, length - RIFF);
}

static int encode(size_t width, size_t height, int quality, image_rows *next, void *context,
                  struct buf *file)
{
    size_t stride = width * 4;
    uint8_t *bytes = NULL;

    if (MAX(width, height) > WEBP_MAX_DIMENSION || width * height > IMAGE_PIXELS_MAX)
        return fail(ERROR_PROTOCOL, "the parts of the picture are too large for WebP");
    AUTO_FREE uint8_t *pixels = xalloc(stride * height);
    for (size_t y = 0; y < height; y++) {
        const unsigned char *row = next(context);
        if (!row)
            return -1;
        memcpy(pixels + y * stride, row, stride);
    }

    /* As in Chromium, the highest quality is lossless. */
    size_t length =
        quality == 100
            ? WebPEncodeLosslessRGBA(pixels, (int)width, (int)height, (int)stride, &bytes)
            : WebPEncodeRGBA(pixels, (int)width, (int)height, (int)stride, (float)quality, &bytes);
    if (!length)
        return fail(ERROR_TOO_LARGE, "the picture is too large for WebP");
    add_extended(bytes, length, width, height, file);
    WebPFree(bytes);
    return 0;
}

const struct codec webp_codec = {decode, encode, .alpha = true};
