#include "image/image.h"

struct stitcher {
    const struct codec *codec;
    const struct buf *next_tile;
    struct image tile;
    size_t row;
};

static const unsigned char *next_stitched(void *context)
{
    struct stitcher *stitcher = context;
    struct image *tile = &stitcher->tile;

    if (stitcher->row == tile->height) {
        image_free(tile);
        stitcher->row = 0;
        if (stitcher->codec->decode(stitcher->next_tile++, SIZE_MAX, tile) < 0)
            return NULL;
    }
    return tile->pixels + stitcher->row++ * tile->width * (3 + stitcher->codec->alpha);
}

int image_stitch(const struct codec *codec, struct buf *tiles, size_t count, int quality,
                 struct buf *file)
{
    struct stitcher stitcher = {codec, tiles};
    size_t width = 0, height = 0;

    for (size_t i = 0; i < count; i++) {
        AUTO_IMAGE struct image tile = {0};
        if (codec->decode(&tiles[i], 0, &tile) < 0)
            return -1;
        height += tile.height;
        if ((i && tile.width != width) || tile.width > IMAGE_SIDE_MAX || height > IMAGE_SIDE_MAX)
            return fail(ERROR_PROTOCOL, "the parts of the picture do not fit together");
        width = tile.width;
    }
    if (count == 1) {
        buf_move(file, tiles);
        return 0;
    }
    int result = codec->encode(width, height, quality, next_stitched, &stitcher, file);
    image_free(&stitcher.tile);
    return result;
}

struct scaler {
    const struct image *from;
    size_t rows; /* of `from` that are used */
    size_t width, height, y;
    unsigned char *row;
};

/* Each pixel is the mean of the box of pixels that it covers. */
static const unsigned char *next_scaled(void *context)
{
    struct scaler *scaler = context;
    const struct image *from = scaler->from;
    size_t top = scaler->y * scaler->rows / scaler->height;
    size_t high = MAX((scaler->y + 1) * scaler->rows / scaler->height - top, 1);

    for (size_t at = 0; at < scaler->width * 3; at++) {
        size_t left = at / 3 * from->width / scaler->width;
        size_t wide = MAX((at / 3 + 1) * from->width / scaler->width - left, 1), sum = 0;
        for (size_t y = top; y < top + high; y++)
            for (size_t x = left; x < left + wide; x++)
                sum += from->pixels[(y * from->width + x) * 3 + at % 3];
        scaler->row[at] = (unsigned char)(sum / (wide * high));
    }
    scaler->y++;
    return scaler->row;
}

int image_thumbnail(const struct codec *codec, const struct buf *file, size_t width, double aspect,
                    int quality, struct buf *thumbnail)
{
    AUTO_IMAGE struct image from = {0};

    if (codec->decode(file, SIZE_MAX, &from) < 0)
        return -1;
    size_t rows = MIN(from.height, (size_t)((double)from.width * aspect + 0.5));
    rows = MAX(rows, 1);
    width = MIN(width, from.width);
    size_t height = MAX((rows * width + from.width / 2) / from.width, 1);
    AUTO_FREE unsigned char *row = xalloc(width * 3);
    struct scaler scaler = {&from, rows, width, height, 0, row};
    return jpeg_codec.encode(width, height, quality, next_scaled, &scaler, thumbnail);
}
