/*
 * A tab while a shot is taken of it: what this folder's files share.
 *
 * The work is straight-line code that waits in page_await(), while events keep `struct page` up to
 * date. A page may go on to another document at any moment. So the work is pinned to one document:
 * its waits fail as soon as another is shown, and shot.c starts it again.
 */
#pragma once

#include "secret/state.h"
#include "shot/downloads.h"
#include "shot/local.h"
#include "shot/navigation.h"
#include "shot/request_log.h"
#include "shot/setup.h"
#include "shot/shot.h"

/* A frame of the tab, in which our scripts run. */
struct frame {
    char *id, *session; /* a frame of another site may have a session of its own */
    int world;          /* our script context in it, or 0 */
    unsigned loaded;    /* the set of our scripts that have run there */
    double until;       /* when to stop waiting for it */
};

/* What region.c found, in CSS pixels from the page's corner. */
struct layout {
    bool arranged;
    struct region whole;    /* to be captured; empty for the viewport as it is */
    struct region viewport; /* as it is scrolled now */
    struct region home;     /* the viewport before any scrolling */
    struct region *foreign; /* frames that Chromium draws only while they are in sight */
    size_t foreign_count;
};

struct page {
    struct shot *shot;
    const struct shot_settings *settings;
    int formats;
    double deadline;

    char *url;                 /* as the browser gets it */
    struct secret url_auth;    /* the user and password that were in it, or zeroed */
    struct state_parts state;  /* from --cookies */
    bool navigated;            /* its first request has been paused */
    char *led_to;              /* the URL that shot->may_lead_to() refused, or NULL */
    struct strings challenged; /* ids of the requests that were given the credentials */
    struct local local;
    char *agent; /* the browser's own user agent, if the settings need it */

    char *context;   /* the browser context that was made for the tab, or NULL */
    const char *tab; /* also the id of its main frame */
    char *session;
    struct setup_command {
        int id;
        const char *purpose;
        const char *cookie; /* its name, if a refusal is only a warning */
    } * setup;              /* sent ahead of the navigation, and not yet checked */
    size_t setup_count;
    struct navigation navigation;
    struct request_log log;
    struct strings workers; /* the ids of the service workers that are heard */
    struct downloads downloads;

    int pinned;           /* the number of the document being worked on, or 0 */
    struct frame *frames; /* of that document, once one is needed; the main frame is first */
    size_t frame_count;
    struct layout layout;
    bool scripted, partial, cut, unsettled;
    bool unanswering; /* its renderer has crashed or hung, and is asked nothing more */
    size_t steps_done;
    const struct step *step_at_work; /* until the page that it leads to has loaded */
    char *obstacle;                  /* why its element cannot be acted on yet, or NULL */
    char *helper, *helper_tab;       /* the session of a blank tab of our own, or NULL */
    cJSON *paused;                   /* the response that --format body waits for, or NULL */
    cJSON *halves;                   /* see intercept.c; or NULL */
    struct strings warnings;
    char *title;
    cJSON *value; /* of --eval */
};

/* page.c: commands to the tab. These free `params`; the caller owns results. */
int page_send(struct page *page, const char *method, cJSON *params);
void page_post(struct page *page, const char *method, cJSON *params);
cJSON *page_await(struct page *page, int id);
cJSON *page_await_until(struct page *page, int id, double until);
cJSON *page_call(struct page *page, const char *method, cJSON *params);

/* Stops what the page is fetching and running. */
void page_interrupt(struct page *page);

/* Appends a stream of the browser's, and stops once it has more than `limit` bytes. */
int page_read_stream(struct page *page, const char *session, const char *handle, size_t limit,
                     struct buf *into);

/* Handles one message, waiting no longer than `until` or the deadline. */
int page_step(struct page *page, double until);

/* Whether the last failure was only that `until` came, with time left for the request. */
bool page_time_is_up(const struct page *page, double until);

/* The origin that the request is for, or NULL. The caller frees it. */
char *page_home(const struct page *page);
bool page_may_give(const struct page *page, const struct secret *secret, const char *url);

/* The seconds to wait for something that the capture can do without. */
double page_patience(const struct page *page);

/* Adds to shot.warnings, unless that says it already or is full. */
void page_warn(struct page *page, const char *format, ...) PRINTF(2);

/* Sends a command whose failure page_check_setup() reports, under the name `purpose`, which must
 * last until then. */
void page_set_up(struct page *page, const char *purpose, const char *method, cJSON *params);
int page_check_setup(struct page *page);

/* script.c: values are awaited, and an exception is ERROR_SCRIPT. */
int script_send(struct page *page, const char *expression);
cJSON *script_await(struct page *page, int id);

/*
 * Calls a function of js/, named as "FILE.FUNCTION", in our own world of a frame; or of the main
 * frame. These free `argument`.
 */
cJSON *script_call_in(struct page *page, struct frame *frame, const char *function,
                      cJSON *argument);
cJSON *script_call(struct page *page, const char *function, cJSON *argument);

/* Frees the value of a script, if it gave one. Otherwise it fails, under the name `what`. */
int script_outcome(cJSON *value, const char *what);

/* frames.c */
struct frame *frames_main(struct page *page);
struct frame *frames_find(struct page *page, const char *id); /* among those visited; or NULL */
void frames_forget(struct page *page);

/*
 * Runs a task of js/ in the frames that it chooses, innermost first, and gives the main frame's
 * value. It sets *missed if one did not answer in time, or there were too many. It frees `options`.
 */
cJSON *frames_visit(struct page *page, const char *task, cJSON *options, bool *missed);

/* tab.c: opens or attaches to the tab, and queues everything that must precede the navigation. */
int tab_open(struct page *page);
void tab_leave(struct page *page);

/* Opens page->helper, unless it is open. It is closed with the tab. */
int tab_open_helper(struct page *page);

/* Its first steps, for standby.c. `commands` are from setup.h. */
int tab_find(struct page *page);
void tab_set_up_renderer(struct page *page, const cJSON *commands);

/* intercept.c: requests that are served, blocked or given secrets. */
void intercept_begin(struct page *page);
void intercept_in_child(struct page *page, const char *session, enum child_kind kind);
void intercept_event(struct page *page, const char *method, const cJSON *event);

/* children.c: frames of other sites, workers and pop-ups, which are set up as they start. */
void children_begin(struct page *page);
void children_end(struct page *page);
void children_event(struct page *page, const char *method, const cJSON *event);

/* keep_downloads.c: lets them be saved in the browser; and later brings them to shot->downloads. */
void keep_downloads_begin(struct page *page);
int keep_downloads(struct page *page);
void keep_downloads_end(struct page *page);

/* report.c: asks for the certificate of the page that is shown; and takes the answer, if it is not
 * 0. */
int report_ask_certificate(struct page *page);
int report_take_certificate(struct page *page, int id);

/* A result's "shot", which the caller owns. */
cJSON *report_result(const struct page *page);

/* evidence.c: after a failure, fills shot->evidence, and shot->output with --evidence. */
void evidence_gather(struct page *page, bool timed_out);

/* load.c: starts the navigation, and waits for a document. */
int load_send(struct page *page);
int load_await_start(struct page *page, int id);
int load_wait(struct page *page);
int load_check(struct page *page);

/* Fails unless the document that is shown matches --expect-url. */
int load_check_url(const struct page *page);

/* steps.c: runs those that are left; and after a failure, puts the step's name in the error. */
int steps_run(struct page *page);
void steps_blame(struct page *page);

/* state.c: fills shot->state, for --save-state. */
int state_capture(struct page *page);

/* body.c: in the place of loading the page, takes the bytes of its response. */
int body_capture(struct page *page);

/* waits.c: what the settings ask of that document. */
int load_prepare(struct page *page);

/* settle.c: brings the page to rest, unless the settings want it as it is. */
int settle_page(struct page *page);

/* Waits, within the page's patience, for the pictures and fonts asked for after that time. */
int settle_requests(struct page *page, double since);

/* region.c: lays the page out for its picture, settles it and fills page->layout; and undoes it. */
int region_begin(struct page *page);
int region_end(struct page *page);

/* Whether this strip of the page can be drawn only once it is scrolled to; and does so if it is. */
bool region_needs_scroll(const struct page *page, struct region strip);
int region_show(struct page *page, struct region strip);

/* screenshot.c, content.c, pdf.c and har.c: these fill shot->output. */
int picture_capture(struct page *page);
int content_capture(struct page *page);
int pdf_capture(struct page *page);
int har_capture(struct page *page);
