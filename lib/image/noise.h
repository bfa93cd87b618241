/*
 * Whether two JPEGs of one scene could differ so much.
 *
 * A JPEG rounds each frequency of each block to a step that the file names. So the difference
 * between two files is taken apart in the same way, and is noise if no frequency has moved by more
 * than their rounding allows. A changed letter moves the low ones, whose steps are small.
 */
#pragma once

#include "image/rows.h"

/* The side of the squares in which a JPEG is made: four blocks of brightness, and one of colour. */
enum { CELL = 16 };

struct noise {
    bool is_possible;
    float most[2][QUANTA];
    float waves[8][8];
};

/* One picture's red, green and blue less the other's. */
struct cell_gap {
    short at[CELL][CELL][3];
};

struct noise noise_between(const struct row_reader *one, const struct row_reader *other);
bool noise_explains(const struct noise *noise, const struct cell_gap *gap);
