/*
 * The frames of a tab that is drawn on demand, and of its pop-ups, which inherit that.
 *
 * Such a tab has no clock of its own: animation frames, observers and input wait for ours. A frame
 * that is not drawn runs all of those and rasterizes nothing. Transitions, paint timing and hit
 * tests across processes need one that is drawn.
 *
 * Chromium ends if two windows are each in a frame at once, so there is only ever one under way.
 */
#pragma once

#include "base/strings.h"
#include "cdp/cdp.h"

enum frame_pace {
    PACE_NONE,
    PACE_LOADING, /* few frames, and hardly any drawn */
    PACE_WAITING, /* a screen's rate, and some drawn */
    PACE_ORDINARY /* a screen's rate, all drawn, and in unrelated pop-ups too */
};

/* Zeroed, it is stopped, and does nothing. */
struct frame_clock {
    struct cdp *cdp;
    struct strings windows; /* their sessions, the tab's first */
    size_t turn;            /* the window whose frame is under way, or next */
    int pending;            /* the id of that frame's command, or 0 */
    double began, drawn;    /* when the last round of frames did, and the last that was drawn */
    cJSON *wish;            /* for the tab's next frame */
    bool is_wished;         /* the pending frame */
    cJSON *answer;
};

void frame_clock_start(struct frame_clock *clock, struct cdp *cdp, const char *session);
void frame_clock_free(struct frame_clock *clock);

/* Learns of pop-ups. */
void frame_clock_event(struct frame_clock *clock, enum frame_pace pace, const char *method,
                       const cJSON *params);

/* Begins a frame if one is due. Returns when to call it again, if no message comes before. */
double frame_clock_run(struct frame_clock *clock, enum frame_pace pace);

/*
 * Has the tab's next frame come at once, with these parameters of HeadlessExperimental.beginFrame,
 * which it takes over. Its result is NULL until it has ended, and is empty if it was refused.
 */
void frame_clock_wish(struct frame_clock *clock, cJSON *params);
cJSON *frame_clock_take_result(struct frame_clock *clock);
