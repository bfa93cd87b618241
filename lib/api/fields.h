/* Every field that a capture's body may have. */
#pragma once

#include "api/schema.h"

extern const struct schema capture_schema[];
