/*
 * How much two JPEG or PNG files differ, and where. Only a few rows of each are held at a time.
 *
 * A pixel has changed if the grey value of its difference is 16 or more, or if only one picture
 * has it; but not where noise.h explains the difference.
 */
#pragma once

#include "image/codec.h"

struct picture_pair {
    const struct buf *before, *now;
    bool has_masks; /* what either has in the colour of a mask does not count */
};

struct difference {
    struct {
        size_t width, height;
    } before, now;
    double share;                    /* of the pixels that either has */
    size_t left, top, right, bottom; /* a box around them, which is zeroed if there are none */
};

int pictures_compare(struct picture_pair pair, struct difference *difference);

/* A PNG of `now` in pale grey, with the pixels that changed in red on yellow. */
int pictures_mark(struct picture_pair pair, struct buf *file);

/* The share alone. */
int pictures_differ(const struct buf *one, const struct buf *other, double *changed);
