/* What shapes a page and its capture, from the command line and a request's "options". */
#pragma once

#include "base/options.h"
#include "capture/settings.h"
#include "shot/step_list.h"
#include "tab/settings.h"

extern const struct option_spec shot_options[];

enum wait_event { WAIT_LOAD, WAIT_DOM, WAIT_IDLE };

/* A string is NULL where there is none. */
struct shot_settings {
    struct tab_settings tab;
    struct capture_settings capture;
    bool formats_chosen; /* and not just the default */
    char *name;

    enum wait_event wait;
    char *wait_selector, *wait_expr, *style;
    bool scroll, best_effort, fail_on_status, evidence;
    double delay;
    double timeout; /* 0 leaves it to the caller */
    char *script_after, *eval;
    struct step_list steps;
    char *expect_url, *save_state;
    char *cache;
    int cache_mib;
    bool hides_notices;
    struct strings masks;
    char *compare; /* the folder; the caller does the comparing, as it does the writing */
    double threshold;
    struct strings notes; /* about the files that were read, for the caller to show */

    /* As they were typed. shot_settings_apply() turns them into the fields above. */
    struct {
        char *viewport, *clip, *paper, *margin, *steps;
        double scale;
        struct strings formats, blocked_types, block_lists;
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

/* What can be checked only once nothing more will be laid over them. Fails with ERROR_USAGE. */
int shot_settings_check(const struct shot_settings *settings);

/* Their `tab`, completed with what the rest of them needs from it. It shares their text. */
struct tab_settings shot_settings_for_tab(const struct shot_settings *settings, const char *url);
