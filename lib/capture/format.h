/* The kinds of file that a shot can give. A set of them is a mask of 1 << format. */
#pragma once

#include "base/json.h"

/* In order of capture: printing comes last, because a page can see it and change. */
enum format {
    FORMAT_JPEG,
    FORMAT_PNG,
    FORMAT_WEBP,
    FORMAT_THUMBNAIL,
    FORMAT_HTML,
    FORMAT_TEXT,
    FORMAT_MARKDOWN,
    FORMAT_LINKS,
    FORMAT_MHTML,
    FORMAT_HAR,
    FORMAT_WARC,
    FORMAT_PDF,
    FORMAT_BODY, /* always alone */
    FORMAT_COUNT
};

enum {
    FORMATS_PICTURES = ((2 << FORMAT_THUMBNAIL) - 1) | 1 << FORMAT_WARC, /* they are or hold one */
    FORMATS_DRAWN = FORMATS_PICTURES | 1 << FORMAT_PDF,
    FORMATS_LOGGED = 1 << FORMAT_HAR | 1 << FORMAT_WARC, /* made from the requests of the load */
    FORMATS_READ = (2 << FORMAT_MHTML) - (1 << FORMAT_HTML), /* from the page's elements */
};

const char *format_name(enum format format);
const char *format_extension(enum format format);

/* The format that a file name's extension stands for, or -1. *stem is the length without it. */
int format_of_path(const char *path, size_t *stem);

/* The set that these lists of words ask for; or -1, with ERROR_USAGE. */
int format_set(const struct strings *lists);
