/* PNG, by way of libpng. */
#pragma once

#include "image/codec.h"

extern const struct codec png_codec, png_alpha_codec;
