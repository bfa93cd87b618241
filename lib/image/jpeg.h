/* JPEG, by way of libjpeg. */
#pragma once

#include "image/codec.h"

extern const struct codec jpeg_codec;
