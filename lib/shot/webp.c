#include "shot/image.h"

#include <webp/encode.h>

static int decode(const struct buf *file, size_t rows, struct image *image)
{
    return png_alpha_codec.decode(file, rows, image);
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
        return fail(ERROR_TOO_LARGE, "the picture is too large for WebP; lower --max-height");
    buf_add(file, bytes, length);
    WebPFree(bytes);
    return 0;
}

const struct codec webp_codec = {decode, encode, .alpha = true};
