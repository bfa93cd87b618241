/*
 * A browser's tab while one page is loaded and captured in it.
 *
 * The work is straight-line code that waits in tab_await(), while events keep the tab's navigation,
 * log and downloads up to date. A page may go on to another document at any moment. So the work is
 * pinned to one document: its waits fail as soon as another is shown, and the caller starts again.
 */
#pragma once

#include "cdp/cdp.h"
#include "tab/address.h"
#include "tab/downloads.h"
#include "tab/frame_list.h"
#include "tab/navigation.h"
#include "tab/request_log.h"
#include "tab/settings.h"

struct tab;

/* What `settings` points to must last. `grace` is the seconds for a wait that may be given up. */
struct tab *tab_new(struct cdp *cdp, const struct tab_settings *settings, const char *url,
                    double deadline, double grace);

/* A pop-up of `opener`, whose waits are that tab's too. See popups.h for who tells it of events. */
struct tab *tab_new_popup(struct tab *opener, const char *id, const char *session);

/* These copy their text. The first starts the handling of events; see open.h for who calls them. */
void tab_bind(struct tab *tab, const char *id, const char *session);
void tab_set_on_demand(struct tab *tab);
void tab_set_context(struct tab *tab, const char *context);
void tab_set_agent(struct tab *tab, const char *agent);

/* Leaves the browser's tab open. `tab` may be NULL. */
void tab_free(struct tab *tab);

struct cdp *tab_cdp(const struct tab *tab);
const struct tab_settings *tab_settings(const struct tab *tab);
const char *tab_id(const struct tab *tab);      /* also the id of its main frame */
const char *tab_session(const struct tab *tab); /* NULL until it is bound */
const char *tab_context(const struct tab *tab); /* one that was made for it, or NULL */
const char *tab_url(const struct tab *tab);
const struct local *tab_local(const struct tab *tab);
const struct secret *tab_url_auth(const struct tab *tab); /* or NULL */
struct navigation *tab_navigation(struct tab *tab);
struct request_log *tab_log(struct tab *tab);
struct downloads *tab_downloads(struct tab *tab);
struct frame_list *tab_frames(struct tab *tab); /* of the pinned document; never empty */

/* Adds the tab's browser context, if it has one of its own, to a command's parameters. */
cJSON *tab_in_context(const struct tab *tab, cJSON *params);

/* The origin that the request is for, or NULL. The caller frees it. */
char *tab_home(const struct tab *tab);
bool tab_may_give(const struct tab *tab, const struct secret *secret, const char *url);

/* Hears each event before the tab does, the newest listener first. It returns true to keep one from
 * the others. It may send, but not wait. */
typedef bool tab_listener(void *context, const char *method, const cJSON *event);
void tab_listen(struct tab *tab, tab_listener *listener, void *context);
void tab_stop_listening(struct tab *tab, const void *context);

/* Commands. These free `params`, and the caller owns results. */
int tab_send(struct tab *tab, const char *method, cJSON *params);
void tab_post(struct tab *tab, const char *method, cJSON *params);
cJSON *tab_await(struct tab *tab, int id);
cJSON *tab_await_until(struct tab *tab, int id, double until);
cJSON *tab_call(struct tab *tab, const char *method, cJSON *params);

/* One id or name, which the caller frees, from the answer to a command on any session. */
char *tab_ask(struct tab *tab, const char *session, const char *method, cJSON *params,
              const char *path, double until);

/* A new session, which the caller frees, on any target of the tab's browser. */
char *tab_attach(struct tab *tab, const char *target);

/* Sends the navigation to its URL, and returns the command's id. */
int tab_navigate(struct tab *tab);

/* Stops what the page is fetching and running, unless the tab is somebody else's. */
void tab_interrupt(struct tab *tab);

/* Appends a stream of the browser's, and stops once it has more than `limit` bytes. */
int tab_read_stream(struct tab *tab, const char *session, const char *handle, size_t limit,
                    struct buf *into);

/* Handles one message, waiting no longer than `until` or the deadline; or all, until then. */
int tab_step(struct tab *tab, double until);
int tab_pause(struct tab *tab, double until);

/*
 * A tab that is drawn on demand gets frames while it is waited on; see frame_clock.h. The first of
 * these gives it one now, with a `screenshot` unless that is NULL, and returns the result of
 * HeadlessExperimental.beginFrame. For any other tab that is empty. After the second, its frames
 * are drawn.
 */
cJSON *tab_frame(struct tab *tab, const cJSON *screenshot);
void tab_draw_all(struct tab *tab);
bool tab_is_on_demand(const struct tab *tab);

/* Appends a picture from either kind of tab. One that is drawn on demand takes no `clip`. */
int tab_picture(struct tab *tab, const cJSON *params, struct buf *file);

/* Whether the last failure was only that `until` came, with time left for the request. */
bool tab_time_is_up(const struct tab *tab, double until);

double tab_deadline(const struct tab *tab);
void tab_set_deadline(struct tab *tab, double deadline);

/* How long to wait for something that the capture can do without. */
double tab_spare_seconds(const struct tab *tab);

/* Pins the work to the document that is shown, or to none; and gives that one's number, or 0. */
void tab_pin(struct tab *tab);
void tab_unpin(struct tab *tab);
int tab_pinned(const struct tab *tab);

/* Unpins, and forgets that document's frames, TAB_CUT and TAB_UNSETTLED. */
void tab_forget_document(struct tab *tab);

enum tab_flag {
    TAB_PARTIAL = 1, /* the page was stopped at the deadline, and is taken as it is */
    TAB_CUT = 2,
    TAB_UNSETTLED = 4,
    TAB_SILENT = 8, /* its renderer has crashed or hung, and is asked nothing more */
};

/* Sets a flag if `condition` is true, and never clears one. */
void tab_flag(struct tab *tab, enum tab_flag flag, bool condition);
bool tab_has_flag(const struct tab *tab, enum tab_flag flag);

/* Adds to its warnings, unless they say that already or are too many. */
void tab_warn(struct tab *tab, const char *format, ...) PRINTF(2);
const struct strings *tab_warnings(const struct tab *tab);
