/* PNG, by way of libpng. */
#pragma once

#include "image/codec.h"
#include "image/rows.h"

extern const struct codec png_codec, png_alpha_codec;

/* The file must last until the caller closes it. */
struct row_reader *png_open_rows(const struct buf *file);
