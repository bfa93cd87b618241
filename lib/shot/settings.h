/* What shapes a page and its capture, from the command line and a request's "options". */
#pragma once

#include "base/options.h"
#include "secret/secrets.h"
#include "shot/format.h"
#include "shot/paper.h"
#include "shot/step_list.h"

extern const struct option_spec shot_options[];

struct screen {
    int width, height; /* CSS pixels */
    double scale;
};

struct region {
    double x, y, width, height; /* CSS pixels from the page's corner */
};

/* What two have in common, which is zeroed if it is nothing. */
static inline struct region region_overlap(struct region a, struct region b)
{
    double x = MAX(a.x, b.x), y = MAX(a.y, b.y);
    double width = MIN(a.x + a.width, b.x + b.width) - x;
    double height = MIN(a.y + a.height, b.y + b.height) - y;

    return width > 0 && height > 0 ? (struct region){x, y, width, height} : (struct region){0};
}

static inline bool region_holds(struct region outer, struct region inner)
{
    struct region common = region_overlap(outer, inner);
    return common.width == inner.width && common.height == inner.height;
}

enum media { MEDIA_SCREEN, MEDIA_PRINT, MEDIA_BY_FORMAT };
enum wait_event { WAIT_LOAD, WAIT_DOM, WAIT_IDLE };

/* A string is NULL where there is none. */
struct shot_settings {
    int formats;         /* a set, without the thumbnail; see shot_formats() */
    bool formats_chosen; /* and not just the default */
    int quality, thumbnail, max_height;
    char *name;
    bool transparent, as_is;
    enum media media;
    char *style;

    char *within;
    bool main_content, visible_links;
    bool all_links; /* whatever those leave out of the other formats */

    struct paper paper; /* already turned, if it is landscape */
    struct margins margins;
    bool landscape, one_sheet; /* the second is as tall as the page */
    char *pdf_header, *pdf_footer;

    struct screen screen;
    bool mobile, dark;
    char *user_agent, *locale, *timezone;

    /* At most one of these. A clip of width 0 is none. */
    bool full_page;
    char *selector;
    struct region clip;

    enum wait_event wait;
    char *wait_selector, *wait_expr;
    bool scroll, best_effort, fail_on_status, insecure, downloads, evidence;
    double delay;
    double timeout; /* 0 leaves it to the caller */
    char *script_before, *script_after, *eval;
    struct step_list steps;
    char *expect_url, *save_state;

    struct secrets secrets;
    struct strings blocked, blocked_types;

    /* Parts of messages that name an option, each with what to say instead; or NULL. */
    const struct shot_wording {
        const char *ours, *theirs;
    } * wording;
    const char *raise_for_load; /* likewise for "; raise --timeout", while the page loads */

    /* As they were typed. shot_settings_apply() turns them into the fields above. */
    struct {
        char *viewport, *clip, *paper, *margin, *steps;
        double scale;
        struct strings formats, blocked_types;
        struct secret_options secret;
    } given;
};

#define AUTO_SHOT_SETTINGS __attribute__((cleanup(shot_settings_free)))

struct shot_settings shot_settings_default(void);
void shot_settings_free(struct shot_settings *settings);

/*
 * Checks `original`, which may be NULL, reads the files that it names, and lays it over the
 * settings. Lists add up, except that formats are replaced, and a new region replaces the old.
 */
enum shot_source { SHOT_FROM_COMMAND_LINE, SHOT_FROM_REQUEST };
int shot_settings_apply(struct shot_settings *settings, const cJSON *original,
                        enum shot_source source);

/* `ours`, or what the settings' wording has in its place. */
const char *shot_say(const struct shot_settings *settings, const char *ours);

/* The set of files to make. */
static inline int shot_formats(const struct shot_settings *settings)
{
    bool shows_page = !(settings->formats & 1 << FORMAT_BODY);
    return settings->formats | (settings->thumbnail && shows_page ? 1 << FORMAT_THUMBNAIL : 0);
}

static inline bool shot_keeps_exchanges(const struct shot_settings *settings)
{
    return settings->evidence || settings->formats & 1 << FORMAT_HAR;
}

static inline bool shot_has_region(const struct shot_settings *settings)
{
    return settings->full_page || settings->selector || settings->clip.width > 0;
}
