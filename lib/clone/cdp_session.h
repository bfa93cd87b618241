/*
 * One client's session with a browser that it shares. The client sees it as the outermost, and can
 * use and hear only the sessions that it has attached inside it. What it turned on, and any reply
 * that comes late, end with it. The DevTools front end is given a page's session in the same way.
 *
 * All clients' commands go down one pipe. So one that has many unanswered is held until the browser
 * has at least read them, and no client is ever far behind another's flood.
 */
#pragma once

#include "clone/session_hub.h"
#include "clone/session_tree.h"

enum { CDP_UNANSWERED_MAX = 256, CDP_UNANSWERED_BYTES = MIB };

/* Each leads only to a later one, whatever the guest says. */
enum cdp_session_step {
    CDP_SESSION_WAITING, /* for the hub */
    CDP_SESSION_LISTING,
    CDP_SESSION_CREATING,
    CDP_SESSION_ATTACHING,
    CDP_SESSION_OPEN
};

/* The caller sets the first four, and zeroes the rest. */
struct cdp_session {
    struct session_hub *hub;
    void (*tell)(void *context, const char *text, size_t length); /* gives the client a message */
    void *context;
    char *page; /* its own: a target's id, "" for the likeliest page, or NULL for the browser */

    const char *fault; /* why it cannot go on, or NULL */
    enum cdp_session_step step;
    int awaited; /* the hub's command for whose reply the client is held, or 0 */
    struct buf held;
    char id[CDP_ID_MAX + 1];
    struct session_tree tree;
    struct cdp_unanswered *unanswered;
    size_t unanswered_count, unanswered_bytes;
};

/* Asks for the session if the hub is open, and that has not been done. */
void cdp_session_begin(struct cdp_session *session);
void cdp_session_end(struct cdp_session *session);

void cdp_session_from_client(struct cdp_session *session, const char *text);

/* Returns true if the message is this session's alone, and may then have changed it. */
bool cdp_session_from_browser(struct cdp_session *session, struct cdp_message *message);

/* Answers one of the client's commands with an error. */
enum { CDP_FAILED = -32000, CDP_NO_SESSION = -32001, CDP_MALFORMED = -32600 };
void cdp_session_refuse(struct cdp_session *session, const struct cdp_command *command, int code,
                        const char *reason);
