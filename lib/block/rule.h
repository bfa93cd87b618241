/* One line of a block list: of a hosts file, a list of domains, or a list in Adblock's syntax. */
#pragma once

#include "base/strings.h"

/* Adblock's kinds of request. A set of them is a mask. */
enum block_kind {
    BLOCK_SCRIPT = 1 << 0,
    BLOCK_IMAGE = 1 << 1,
    BLOCK_STYLE = 1 << 2,
    BLOCK_XHR = 1 << 3,
    BLOCK_FRAME = 1 << 4,
    BLOCK_FONT = 1 << 5,
    BLOCK_MEDIA = 1 << 6,
    BLOCK_PING = 1 << 7,
    BLOCK_OTHER = 1 << 8,
    BLOCK_REQUESTS = (1 << 9) - 1,
    BLOCK_PAGE = 1 << 9, /* an exception for it lets that page load anything */
};

enum block_flag {
    BLOCK_EXCEPTION = 1 << 0,
    BLOCK_IMPORTANT = 1 << 1, /* no exception applies to it */
    BLOCK_THIRD_PARTY = 1 << 2,
    BLOCK_FIRST_PARTY = 1 << 3,
};

/* Text is "" where there is none. */
struct block_rule {
    const char *host;    /* with all the names below it; only an exception may have none */
    const char *pattern; /* Adblock's, which an exception's URLs must also match */
    const char *domains; /* of the pages that it is for, as in a.test|~b.a.test */
    unsigned kinds, flags;
};

struct block_reader {
    void (*take)(void *context, const struct block_rule *rule);
    void *context;
    bool is_adblock; /* a line has shown it, so a pattern is not to be taken for a domain */
};

enum block_line { BLOCK_LINE_BLANK, BLOCK_LINE_USED, BLOCK_LINE_UNUSED };

/* Gives the reader each rule of a trimmed line, which it spoils. */
enum block_line block_read_line(struct block_reader *reader, char *line);
