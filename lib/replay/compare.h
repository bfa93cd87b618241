/* How alike two renderings of a page are. fcvm-corpus(7) gives the method. */
#pragma once

#include "image/compare.h"

#define DOM_SIMILARITY_LEAST 0.90
#define PIXELS_CHANGED_LIMIT 0.10

/* Of two serialised documents: from 0, nothing in common, to 1. */
double dom_similarity(const struct buf *one, const struct buf *other);

bool is_faithful(double similarity, double changed);
