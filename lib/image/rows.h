/* Reading a picture from the top, one row at a time, so that its height costs no memory. */
#pragma once

#include "base/buf.h"

enum { ROWS_WIDTH_MAX = 16384, QUANTA = 64 };

struct row_reader {
    size_t width, height;

    /* A JPEG's steps for brightness and for colour, by frequency. They are zero in a PNG. */
    uint16_t quanta[2][QUANTA];

    /* Gives the next row, as red, green, blue and alpha bytes. */
    int (*read)(struct row_reader *self, unsigned char *row);
    void (*close)(struct row_reader *self);
};
