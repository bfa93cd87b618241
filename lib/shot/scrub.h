/*
 * Taking secrets out of what a page has sent or said. They are found as they are, and under one or
 * two of the encodings that carry text: those of URLs and forms, of JSON and of HTML. They are also
 * found in Latin-1 and in base64. A page that hides one in any other way keeps it.
 */
#pragma once

#include "base/json.h"

#define SCRUB_MARK "[secret]"

void scrub_bytes(const struct strings *secrets, struct buf *bytes);

/* Every string, but for those that are ours: paths, digests, times and codes. */
void scrub_json(const struct strings *secrets, cJSON *json);
