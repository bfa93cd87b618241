/* JPEG, by way of libjpeg. */
#pragma once

#include "image/codec.h"
#include "image/rows.h"

extern const struct codec jpeg_codec;

/* The file must last until the caller closes it. */
struct row_reader *jpeg_open_rows(const struct buf *file);
