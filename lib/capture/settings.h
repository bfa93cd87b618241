/* Which files to make of a page, and how. A string is NULL where there is none. */
#pragma once

#include "capture/format.h"
#include "capture/paper.h"
#include "capture/rect.h"

struct print_settings {
    struct paper paper;
    struct margins margins;
    bool forces_paper, forces_margins; /* over the page's own @page rule */
    bool prefers_own_paper;            /* the page's, if it names one */
    bool turned;
    bool one_sheet; /* as tall as the page */
    bool background, outline;
    enum { TAGS_AS_THE_BROWSER_LIKES, TAGS_ON, TAGS_OFF } tags;
    double scale;
    char *pages;
    char *header, *footer;
    bool bare_templates; /* those two are Chromium's templates as they stand */
};

struct capture_settings {
    int formats; /* a set, without the thumbnail; see capture_formats() */
    int quality, thumbnail, max_height;
    bool transparent, as_is;
    bool packs_lightly; /* pictures are made sooner, and are larger */

    /* At most one of these. A clip of width 0 is none. */
    bool full_page;
    char *selector;
    struct rect clip;

    char *within;
    bool main_content, visible_links;
    bool all_links; /* even those in parts that the other formats leave out */

    struct print_settings print;
};

/* The set of files to make. */
static inline int capture_formats(const struct capture_settings *settings)
{
    bool shows_page = !(settings->formats & 1 << FORMAT_BODY);
    return settings->formats | (settings->thumbnail && shows_page ? 1 << FORMAT_THUMBNAIL : 0);
}

static inline bool capture_has_region(const struct capture_settings *settings)
{
    return settings->full_page || settings->selector || settings->clip.width > 0;
}
