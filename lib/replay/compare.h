/* How alike two renderings of a page are. fcvm-corpus(7) gives the method. */
#pragma once

#include "shot/image.h"

#define DOM_SIMILARITY_LEAST 0.90
#define PIXELS_CHANGED_LIMIT 0.10

/* Of two serialised documents: from 0, nothing in common, to 1. */
double dom_similarity(const struct buf *one, const struct buf *other);

/* The share of pixels that changed, between two images or two PNG files. */
double pixels_changed(const struct image *one, const struct image *other);
int pictures_differ(const struct buf *one, const struct buf *other, double *changed);

bool is_faithful(double similarity, double changed);
