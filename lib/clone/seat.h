/*
 * A client's place at the guest's browser.
 *
 * The browser has one debugging pipe, and so one session, for its whole life. Where clients follow
 * each other, each is given a session of its own inside that one, and sees it as the outermost:
 * what it turned on, and any reply that comes late, end with it. The DevTools front end is given
 * a page's session in the same way.
 */
#pragma once

#include "agent/channel.h"

enum seat_kind {
    SEAT_ONLY, /* no client will follow, so messages pass as they are */
    SEAT_BROWSER,
    SEAT_PAGE,
};

/* Zeroed, it is empty. */
struct seat {
    struct channel *channel;
    const cJSON *standby; /* until the only client has taken it, or passed it over */
    int awaited, last_id; /* our own commands have ids below -1 */
    char *session;
    struct buf held; /* what the client said before it had its session */
};

void seat_take(struct seat *seat, struct channel *channel, enum seat_kind kind);
void seat_leave(struct seat *seat);

/* A message from the client. */
void seat_say(struct seat *seat, const char *text);

/* A message from the browser, which it may shorten. Returns the length to pass on, or 0. */
size_t seat_hear(struct seat *seat, char *text, size_t length);
