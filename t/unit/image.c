#include "image/image.h"
#include "tap.h"

enum { WIDTH = 32, HEIGHT = 16 };

static const unsigned char *same_row(void *row)
{
    return row;
}

static struct buf grey(const struct codec *codec, size_t width, int shade)
{
    unsigned char row[WIDTH * 3];
    struct buf file = {0};

    codec->encode(width, HEIGHT, 90, same_row, memset(row, shade, sizeof row), &file);
    return file;
}

static void check_codec(const struct codec *codec)
{
    struct buf tiles[] = {grey(codec, WIDTH, 40), grey(codec, WIDTH, 200), grey(codec, 8, 0)};
    AUTO_BUF struct buf joined = {0};
    AUTO_BUF struct buf small = {0};
    AUTO_IMAGE struct image image = {0};

    ok(image_stitch(codec, tiles, 2, 90, &joined) == 0 &&
           codec->decode(&joined, SIZE_MAX, &image) == 0 && image.height == 2 * (size_t)HEIGHT &&
           image.pixels[WIDTH * 3 * HEIGHT - 1] == 40 && image.pixels[WIDTH * 3 * HEIGHT] == 200,
       "tiles are joined in order");
    image_free(&image);
    ok(image_thumbnail(codec, &joined, 16, 0.5, 90, &small) == 0 &&
           jpeg_codec.decode(&small, SIZE_MAX, &image) == 0 && image.width == 16 &&
           image.height == 8 && image.pixels[16 * 8 * 3 - 1] == 40,
       "a thumbnail is of the top");
    ok(image_stitch(codec, tiles, 3, 90, &small) < 0, "tiles of two widths are refused");
    bool refused = true;
    while (tiles[0].length--)
        refused &= image_stitch(codec, tiles, 1, 90, &small) < 0;
    ok(refused, "a file that is cut anywhere is refused");
    for (size_t i = 0; i < COUNT(tiles); i++)
        buf_free(&tiles[i]);
}

static bool any_damage_is_survived(void)
{
    const struct codec *codec = pick(2) ? &jpeg_codec : &png_codec;
    AUTO_BUF struct buf file = grey(codec, WIDTH, 99);
    AUTO_BUF struct buf small = {0};

    for (int i = 0; i < 3; i++)
        file.data[pick(file.length)] = (char)pick(256);
    return image_thumbnail(codec, &file, 16, 1, 80, &small) == 0 ? small.length > 0
                                                                 : error_code() == ERROR_PROTOCOL;
}

int main(void)
{
    check_codec(&jpeg_codec);
    check_codec(&png_codec);
    for_all(2000, any_damage_is_survived, "a damaged file gives a picture or error protocol");
    return tap_done();
}
