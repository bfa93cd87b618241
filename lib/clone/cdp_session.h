/*
 * A client's session with the guest's browser.
 *
 * The browser has one debugging pipe, and so one session, for its whole life. Where clients follow
 * each other, each is given a session of its own inside that one, and sees it as the outermost:
 * what it turned on, and any reply that comes late, end with it. The DevTools front end is given
 * a page's session in the same way.
 */
#pragma once

#include "agent/channel.h"
#include "cdp/standby_tab.h"

enum cdp_session_kind {
    CDP_SESSION_ONLY, /* no client will follow, so messages pass as they are */
    CDP_SESSION_BROWSER,
    CDP_SESSION_PAGE,
};

/* Which reply is awaited. Each leads only to a later one, whatever the guest says. */
enum cdp_session_step { CDP_SESSION_LISTING = 1, CDP_SESSION_CREATING, CDP_SESSION_LAST };

/* Zeroed, it is empty. */
struct cdp_session {
    struct channel *channel;
    const struct standby_tab *standby; /* until the only client has taken it, or passed it over */
    const struct standby_tab *closing; /* until its twin has gone; no session may begin */
    int awaited, last_id;              /* our own commands have ids below -1 */
    enum cdp_session_step step;
    char *id;        /* of the client's own session, or NULL */
    struct buf held; /* what the client said before it had its session */
};

void cdp_session_begin(struct cdp_session *session, struct channel *channel,
                       enum cdp_session_kind kind);

/* As cdp_session_begin() with CDP_SESSION_PAGE, but for this page and not the likeliest. */
void cdp_session_begin_at(struct cdp_session *session, struct channel *channel, const char *page);
void cdp_session_end(struct cdp_session *session);

/* Makes the standby tab, if there is one, an ordinary blank tab. No client need have come yet. */
void cdp_session_pass_over_standby(struct cdp_session *session);

/* A message from the client. */
void cdp_session_from_client(struct cdp_session *session, const char *text);

/* A message from the browser, which it may shorten. Returns the length to pass on, or 0. */
size_t cdp_session_from_browser(struct cdp_session *session, char *text, size_t length);
