/* The parts of an MHTML file as a site, in which each has a number for its address. */
#pragma once

#include "base/buf.h"

/* `prefix` goes before each number, and must last. It fails as mhtml_read() does. */
struct mhtml_site *mhtml_site_open(const struct buf *file, const char *prefix);
void mhtml_site_close(struct mhtml_site *site); /* which may be NULL */

/*
 * Appends a part, with what it loads turned to the site's addresses, and gives its type; or NULL if
 * there is no such part. The page is part 0. A document runs no scripts.
 */
const char *mhtml_site_read(const struct mhtml_site *site, size_t number, struct buf *into);

/* The http(s) URL that a part was saved from, or NULL. It holds nothing that could end a link. */
char *mhtml_site_source(const struct mhtml_site *site, size_t number);
