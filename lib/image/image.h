/* Joining and scaling pictures. */
#pragma once

#include "image/jpeg.h"
#include "image/png.h"
#include "image/webp.h"

/* Checks and joins files of one width, top to bottom, holding the pixels of one at a time. A single
 * tile is moved into `file`. */
int image_stitch(const struct codec *codec, struct buf *tiles, size_t count, int quality,
                 struct buf *file);

/* A JPEG at most `width` wide of the top of the file, with a height of `aspect` widths at most. */
int image_thumbnail(const struct codec *codec, const struct buf *file, size_t width, double aspect,
                    int quality, struct buf *thumbnail);
