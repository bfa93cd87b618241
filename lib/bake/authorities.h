/* Private certificate authorities, for --ca. */
#pragma once

#include "base/strings.h"

/* Appends each certificate in these files, as PEM. Anything else, such as a key, is left out. */
int authorities_load(const struct strings *paths, struct strings *certificates);
