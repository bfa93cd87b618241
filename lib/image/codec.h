/* Pixels, and what each file format can do with them. A file from a browser is hostile input. */
#pragma once

#include "base/buf.h"

enum {
    IMAGE_PIXELS_MAX = 70000000, /* in one file from the browser */
    IMAGE_SIDE_MAX = 65500,      /* libjpeg's */
};

/* Rows of red, green and blue bytes, and alpha if the codec has it. */
struct image {
    size_t width, height;
    unsigned char *pixels;
};

#define AUTO_IMAGE __attribute__((cleanup(image_free)))

static inline void image_free(struct image *image)
{
    free(TAKE(image->pixels));
}

/* Gives an encoder each row in turn, or NULL to make it fail. */
typedef const unsigned char *image_rows(void *context);

struct codec {
    /* Checks all of a file and gives its size, and its top `rows` rows if that is not 0. */
    int (*decode)(const struct buf *file, size_t rows, struct image *image);
    int (*encode)(size_t width, size_t height, int quality, image_rows *next, void *context,
                  struct buf *file);
    bool alpha;
};
