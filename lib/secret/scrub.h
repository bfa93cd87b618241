/*
 * Taking secrets out of what a page has sent or said. They are found as they are, and under one or
 * two of the encodings that carry text: those of URLs and forms, of JSON, Markdown and HTML. They
 * are also found in Latin-1, UTF-16 and base64. A page that hides one in any other way keeps it.
 */
#pragma once

#include "secret/needles.h"

#define SCRUB_MARK "[secret]"

enum scrub_syntax {
    SCRUB_TEXT,
    SCRUB_MESSAGE, /* it may quote only the start of one */
    SCRUB_MIME,    /* quoted-printable lies over the rest */
    SCRUB_PDF,     /* nothing may move, so each byte becomes an x */
};

/* Made once, for any number of texts. It is NULL, and finds nothing, if there are no needles. */
struct scrubber *scrubber_open(const struct needles *needles);
void scrubber_close(struct scrubber **scrubber);

#define AUTO_SCRUBBER __attribute__((cleanup(scrubber_close)))

void scrub_bytes(const struct scrubber *scrubber, struct buf *bytes, enum scrub_syntax syntax);

/* Every string, but for those that are ours: paths, digests, times and codes. */
void scrub_json(const struct scrubber *scrubber, cJSON *json);
