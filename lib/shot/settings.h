/* What shapes a page and its capture, from the command line and a request's "options". */
#pragma once

#include "base/options.h"
#include "shot/format.h"

extern const struct option_spec shot_options[];

struct screen {
    int width, height; /* CSS pixels */
    double scale;
};

struct region {
    double x, y, width, height; /* CSS pixels from the page's corner */
};

enum paper { PAPER_A4, PAPER_LETTER };
enum wait_event { WAIT_LOAD, WAIT_DOM, WAIT_IDLE };

/* A string is NULL where there is none. */
struct shot_settings {
    int formats;         /* a set, without the thumbnail; see shot_formats() */
    bool formats_chosen; /* and not just the default */
    int quality, thumbnail, max_height;
    enum paper paper;
    char *name;

    struct screen screen;
    bool mobile, dark;
    char *user_agent, *locale, *timezone;

    /* At most one of these. A clip of width 0 is none. */
    bool full_page;
    char *selector;
    struct region clip;

    enum wait_event wait;
    char *wait_selector, *wait_expr;
    bool scroll, best_effort, fail_on_status, insecure;
    double delay;
    double timeout; /* 0 leaves it to the caller */
    char *script_before, *script_after, *eval;

    char *auth;
    struct strings headers, cookies, secret_origins, blocked, blocked_types;
    cJSON *saved; /* from the files of --cookies; see cookies.h */

    /* As they were typed. shot_settings_apply() turns them into the fields above. */
    struct {
        char *viewport, *clip, *auth_file;
        double scale;
        struct strings formats, headers, header_files, cookies, cookie_files, secret_origins,
            blocked_types;
    } given;
};

#define AUTO_SHOT_SETTINGS __attribute__((cleanup(shot_settings_free)))

struct shot_settings shot_settings_default(void);
void shot_settings_free(struct shot_settings *settings);

/*
 * Checks `given`, which may be NULL, reads the files that it names, and lays it over the settings.
 * Lists add up, except that formats are replaced, and a new region replaces the old.
 */
int shot_settings_apply(struct shot_settings *settings, const cJSON *given);

/* The set of files to make. */
static inline int shot_formats(const struct shot_settings *settings)
{
    return settings->formats | (settings->thumbnail ? 1 << FORMAT_THUMBNAIL : 0);
}
