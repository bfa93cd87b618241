/* JPEG and PNG files from a browser: checked, joined and scaled. They are hostile input. */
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

extern const struct codec jpeg_codec, png_codec, png_alpha_codec;

/* It decodes PNG and encodes WebP, so that no WebP from a guest is ever decoded here. */
extern const struct codec webp_codec;

/* Checks and joins files of one width, top to bottom, holding the pixels of one at a time. */
int image_stitch(const struct codec *codec, const struct buf *tiles, size_t count, int quality,
                 struct buf *file);

/* A JPEG at most `width` wide, of as much of the file's top as is `aspect` times as high as wide.
 */
int image_thumbnail(const struct codec *codec, const struct buf *file, size_t width, double aspect,
                    int quality, struct buf *thumbnail);
