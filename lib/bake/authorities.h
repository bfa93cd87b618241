/* Private certificate authorities, for --ca. */
#pragma once

#include "base/strings.h"

/* Appends each certificate in these files, as PEM. Nothing else in them, such as a key, is taken.
 */
int authorities_load(const struct strings *paths, struct strings *certificates);
