/* --compare: a shot's picture, held against the earlier one of its name. */
#pragma once

#include "shot/shot.h"

/*
 * Adds "compared" to the shot's result, and fills `marked` if the picture has changed. `names` has
 * the path that each format is about to be written to. An earlier picture that cannot be read is
 * only a warning, since the new one should still be kept.
 */
void earlier_compare(const struct shot *shot, char *const names[FORMAT_COUNT], struct buf *marked);
