/*
 * A tab while a shot is taken of it: what this folder's files share.
 *
 * The work is straight-line code that waits in page_await(), while events keep `struct page` up to
 * date. A page may go on to another document at any moment. So the work is pinned to one document:
 * its waits fail as soon as another is shown, and shot.c starts it again.
 */
#pragma once

#include "shot/local.h"
#include "shot/navigation.h"
#include "shot/request_log.h"
#include "shot/shot.h"

struct page {
    struct shot *shot;
    const struct shot_settings *settings;
    int formats;
    double deadline;

    char *url;                 /* as the browser gets it */
    char *credentials;         /* USER:PASSWORD, or NULL */
    char *home;                /* the origin of `url`, as the browser spells it */
    struct strings challenged; /* ids of the requests that were given the credentials */
    struct local local;

    const char *tab; /* also the id of its main frame */
    char *session;
    struct setup_command {
        int id;
        const char *purpose;
    } * setup; /* sent ahead of the navigation, and not yet checked */
    size_t setup_count;
    struct navigation navigation;
    struct request_log log;

    int pinned; /* the number of the document being worked on, or 0 */
    int world;  /* our own script context in it, or 0 */
    bool scripted, partial, cut;
    char *title;
    cJSON *value; /* of --eval */
};

/* page.c: commands to the tab. These free `params`; the caller owns results. */
int page_send(struct page *page, const char *method, cJSON *params);
void page_post(struct page *page, const char *method, cJSON *params);
cJSON *page_await(struct page *page, int id);
cJSON *page_call(struct page *page, const char *method, cJSON *params);

/* Handles one message, waiting no longer than `until` or the deadline. */
int page_step(struct page *page, double until);

/* Sends a command whose failure page_check_setup() reports, under the name `purpose`, which must
 * last until then. */
void page_set_up(struct page *page, const char *purpose, const char *method, cJSON *params);
int page_check_setup(struct page *page);

/* script.c: values are awaited, and an exception is ERROR_SCRIPT. */
int script_send(struct page *page, const char *expression);
cJSON *script_await(struct page *page, int id);

/* Calls one of our functions where the page's scripts cannot have changed the built-ins. */
cJSON *script_call(struct page *page, const char *function, const cJSON *argument);

/* tab.c: opens or attaches to the tab, and queues everything that must precede the navigation. */
int tab_open(struct page *page);
void tab_leave(struct page *page);

/* Its first steps, for standby.c. `commands` are from setup.h. */
int tab_find(struct page *page);
void tab_set_up_renderer(struct page *page, const cJSON *commands);

/* intercept.c: requests that are served, blocked or given secrets. */
void intercept_begin(struct page *page);
void intercept_event(struct page *page, const char *method, const cJSON *event);

/* load.c: starts the navigation; waits for a document; waits for what the settings ask of it. */
int load_start(struct page *page);
int load_wait(struct page *page);
int load_check(struct page *page);
int load_prepare(struct page *page);

/* screenshot.c, content.c and har.c: these fill shot->output. */
int picture_capture(struct page *page);
int content_capture(struct page *page);
int har_capture(struct page *page);
