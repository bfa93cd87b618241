/*
 * The frames of a tab that is drawn on demand, and of its pop-ups, which inherit that.
 *
 * Such a tab has no clock of its own: animation frames, observers and transitions wait for ours.
 * Until a picture is wanted, our frames run all of those and rasterize nothing.
 *
 * From then on they are drawn, and their time stands still. If it moved, an animated image could
 * change in the same frame as the page, and Chromium would wait for the next frame to end that one.
 * Chromium also dies if two windows are each in a frame at once, so they take turns.
 */
#pragma once

#include "base/strings.h"
#include "cdp/cdp.h"

/* The ms between frames. */
enum frame_pace { PACE_NONE = 0, PACE_LOADING = 50, PACE_SCREEN = 16 };

/* Zeroed, it is stopped, and does nothing. */
struct frame_clock {
    struct cdp *cdp;
    struct strings windows; /* their sessions, the tab's first */
    size_t turn;            /* the window whose frame is under way, or next */
    int pending;            /* the id of that frame's command, or 0 */
    double began, took;     /* of the last round of frames */
    double navigated;       /* when the navigation was sent */
    double ahead;           /* the most by which the browser's clock can lead ours */
    double time;            /* of the last drawn frame, by the browser's clock; or 0 */
    bool knows_time, draws;
    cJSON *wish, *answer;
    bool is_urgent, is_wished; /* the next frame; and the pending one */
};

void frame_clock_start(struct frame_clock *clock, struct cdp *cdp, const char *session);
void frame_clock_free(struct frame_clock *clock);

/* These teach it of pop-ups, and the browser's time. The first is for when a navigation is sent. */
void frame_clock_navigate(struct frame_clock *clock);
void frame_clock_event(struct frame_clock *clock, const char *method, const cJSON *params);

/* Begins a frame if one is due. Returns when to call it again, if no message comes before. */
double frame_clock_run(struct frame_clock *clock, enum frame_pace pace);

/* Every frame from now on is drawn. */
void frame_clock_draw(struct frame_clock *clock);

/*
 * Has the tab's next frame come at once, with a screenshot of these parameters unless they are
 * NULL. Its result, which the caller owns, is NULL until a frame has given what was wished for.
 */
void frame_clock_wish(struct frame_clock *clock, const cJSON *screenshot);
cJSON *frame_clock_take_result(struct frame_clock *clock);
