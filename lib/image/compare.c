#include "image/compare.h"

#include "image/png.h"

enum { GREY_STEP = 16 };

static bool pixel_differs(const unsigned char *a, const unsigned char *b)
{
    int grey = 299 * abs(a[0] - b[0]) + 587 * abs(a[1] - b[1]) + 114 * abs(a[2] - b[2]);
    return grey >= GREY_STEP * 1000;
}

/* A pixel that only one of them has counts as changed. */
double pixels_changed(const struct image *one, const struct image *other)
{
    size_t width = MIN(one->width, other->width), height = MIN(one->height, other->height);
    size_t all = one->width * one->height + other->width * other->height - width * height;
    size_t same = 0;

    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            same += !pixel_differs(one->pixels + (y * one->width + x) * 3,
                                   other->pixels + (y * other->width + x) * 3);
    return (double)(all - same) / (double)MAX(all, 1);
}

int pictures_differ(const struct buf *one, const struct buf *other, double *changed)
{
    AUTO_IMAGE struct image left = {0};
    AUTO_IMAGE struct image right = {0};

    if (png_codec.decode(one, SIZE_MAX, &left) < 0 || png_codec.decode(other, SIZE_MAX, &right) < 0)
        return -1;
    *changed = pixels_changed(&left, &right);
    return 0;
}
