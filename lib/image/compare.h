/* How much two pictures differ. */
#pragma once

#include "image/codec.h"

/* The share of pixels that changed, between two images or two PNG files. */
double pixels_changed(const struct image *one, const struct image *other);
int pictures_differ(const struct buf *one, const struct buf *other, double *changed);
