/* It decodes PNG and encodes WebP, so that no WebP from a guest is ever decoded here. */
#pragma once

#include "image/codec.h"

extern const struct codec webp_codec;
