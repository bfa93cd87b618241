#include "image/image.h"
#include "image/compare.h"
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
    AUTO_BUF struct buf whole = grey(codec, WIDTH, 99);
    double changed;

    for (int i = 0; i < 3; i++)
        file.data[pick(file.length)] = (char)pick(256);
    if (pictures_differ(&file, &whole, &changed) == 0 ? changed < 0 || changed > 1
                                                      : !*error_message())
        return false;
    return image_thumbnail(codec, &file, 16, 1, 80, &small) == 0 ? small.length > 0
                                                                 : error_code() == ERROR_PROTOCOL;
}

/* Between two PNGs in which every row is the same. */
static double share(const struct codec *codec, const void *one, size_t width, size_t height,
                    const void *other, size_t other_width, size_t other_height)
{
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf now = {0};
    double changed = -1;

    codec->encode(width, height, 0, same_row, (void *)one, &before);
    codec->encode(other_width, other_height, 0, same_row, (void *)other, &now);
    pictures_differ(&before, &now, &changed);
    return changed;
}

static void check_comparison(void)
{
    /* Their grey differences are 15, 16, 15.96 and 16.07. */
    unsigned char black[12] = {0}, lit[12] = {15, 15, 15, 16, 16, 16, 0, 0, 140, 0, 0, 141};
    unsigned char inked[12] = {0, 0, 0, 255, 255, 255, 255, 255, 99, 99, 99, 0};

    ok(share(&png_codec, black, 4, 1, lit, 4, 1) == 0.5,
       "a pixel changes at a grey difference of 16");
    ok(share(&png_codec, black, 2, 2, black, 1, 1) == 0.75 &&
           share(&png_codec, black, 3, 1, black, 1, 2) == 0.75,
       "and when only one picture has it");
    ok(share(&png_alpha_codec, black, 3, 3, inked, 3, 3) == 2.0 / 3,
       "black and white differ from clear, and clear has no colour");
}

struct print {
    unsigned char pixels[48][48][3];
    size_t y;
};

static const unsigned char *next_printed(void *context)
{
    struct print *print = context;
    return *print->pixels[print->y++ % COUNT(print->pixels)];
}

static void stroke(struct print *print, size_t x, size_t y, bool upright, int shade)
{
    for (size_t i = 0; i < 8; i++)
        memset(print->pixels[y + i * upright][x + i * !upright], shade, 3);
}

/* Strokes like those of small letters, with a gap in which one more may come. */
static bool noise_is_told_from_change(void)
{
    struct print print = {0};
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf again = {0};
    AUTO_BUF struct buf now = {0};
    struct difference same, found;
    size_t x = pick(40);

    memset(print.pixels, 255, sizeof print.pixels);
    for (int i = 0; i < 40; i++)
        stroke(&print, pick(40), pick(28), pick(2), (int)pick(100));
    int quality = 50 + (int)pick(50);
    jpeg_codec.encode(48, 48, 80, next_printed, &print, &before);
    jpeg_codec.encode(48, 48, quality, next_printed, &print, &again);
    stroke(&print, x, 38, true, 60);
    jpeg_codec.encode(48, 48, quality, next_printed, &print, &now);
    return pictures_compare((struct picture_pair){&before, &again}, &same) == 0 &&
           same.share == 0 && pictures_compare((struct picture_pair){&before, &now}, &found) == 0 &&
           found.top >= 32 && found.left <= x && found.right > x && found.right - found.left <= 16;
}

int main(void)
{
    check_codec(&jpeg_codec);
    check_codec(&png_codec);
    for_all(2000, any_damage_is_survived, "a damaged file gives a picture or error protocol");
    check_comparison();
    for_all(300, noise_is_told_from_change, "another quality is no change, and one stroke is");
    return tap_done();
}
