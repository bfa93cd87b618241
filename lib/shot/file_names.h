/* The names of a request's files. */
#pragma once

#include "base/json.h"

/*
 * A file name without its extension, which the caller frees: a readable part of the URL, then a
 * digest of descriptor_identity(). It is at most 120 bytes, and safe in a shell and on a terminal.
 */
char *file_name_stem(const cJSON *request);
