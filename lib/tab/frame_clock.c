#include "tab/frame_clock.h"

#include "base/text.h"
#include "base/wait.h"

enum { WINDOWS_MAX = 16 };

static const struct {
    double frame_ms, drawn_ms;
} paces[] = {[PACE_LOADING] = {50, 1000}, [PACE_WAITING] = {16, 100}, [PACE_ORDINARY] = {16, 0}};

void frame_clock_start(struct frame_clock *clock, struct cdp *cdp, const char *session)
{
    *clock = (struct frame_clock){cdp, .began = now_ms(), .drawn = now_ms()};
    strings_add(&clock->windows, xstrdup(session));
}

void frame_clock_free(struct frame_clock *clock)
{
    strings_free(&clock->windows);
    cJSON_Delete(clock->wish);
    cJSON_Delete(clock->answer);
}

/* A window that has closed never answers for its frame. */
static void forget(struct frame_clock *clock, size_t index)
{
    char **windows = clock->windows.item;

    free(windows[index]);
    memmove(windows + index, windows + index + 1,
            (clock->windows.count-- - index) * sizeof *windows);
    if (index == clock->turn)
        clock->pending = 0;
    clock->turn = (clock->turn - (index < clock->turn)) % clock->windows.count;
}

/* A pop-up that cannot reach its opener changes nothing of the page, and would only hold it up. */
void frame_clock_event(struct frame_clock *clock, enum frame_pace pace, const char *method,
                       const cJSON *params)
{
    const char *session = json_string(params, "sessionId", NULL);

    if (!clock->cdp || !session)
        return;
    if (!strcmp(method, "Target.attachedToTarget") && json_is(params, "targetInfo.type", "page") &&
        json_string(params, "targetInfo.openerId", NULL) && clock->windows.count < WINDOWS_MAX &&
        (pace == PACE_ORDINARY || json_true(params, "targetInfo.canAccessOpener")))
        strings_add(&clock->windows, xstrndup(session, CDP_ID_MAX));
    for (size_t i = 1; i < clock->windows.count; i++)
        if (!strcmp(method, "Target.detachedFromTarget") &&
            !strcmp(clock->windows.item[i], session))
            forget(clock, i);
}

static void collect(struct frame_clock *clock)
{
    if (!clock->pending || !cdp_answered(clock->cdp, clock->pending))
        return;
    AUTO_JSON cJSON *result = cdp_take_result(clock->cdp, clock->pending);
    if (clock->is_wished)
        clock->answer = result ? TAKE(result) : cJSON_CreateObject();
    clock->pending = 0;
    clock->is_wished = false;
    clock->turn = (clock->turn + 1) % clock->windows.count;
}

static cJSON *begin_round(struct frame_clock *clock, enum frame_pace pace)
{
    clock->began = now_ms();
    clock->is_wished = clock->wish;
    if (clock->wish || clock->began >= clock->drawn + paces[pace].drawn_ms)
        clock->drawn = clock->began;
    return TAKE(clock->wish) ?: json_make("{'noDisplayUpdates':%b}", clock->drawn < clock->began);
}

double frame_clock_run(struct frame_clock *clock, enum frame_pace pace)
{
    if (!clock->cdp)
        return NO_DEADLINE;
    collect(clock);
    if (pace == PACE_NONE && !clock->wish)
        clock->began = clock->drawn = now_ms();
    if (clock->pending || (pace == PACE_NONE && !clock->wish))
        return NO_DEADLINE;
    double due = clock->began + paces[pace].frame_ms;
    if (!clock->turn && !clock->wish && now_ms() < due)
        return due;
    cJSON *params = clock->turn ? json_make("{'noDisplayUpdates':%b}", clock->drawn < clock->began)
                                : begin_round(clock, pace);
    clock->pending = cdp_send(clock->cdp, clock->windows.item[clock->turn],
                              "HeadlessExperimental.beginFrame", params);
    return NO_DEADLINE;
}

void frame_clock_wish(struct frame_clock *clock, cJSON *params)
{
    cJSON_Delete(clock->wish);
    cJSON_Delete(TAKE(clock->answer));
    clock->wish = params;
    clock->is_wished = false;
}

cJSON *frame_clock_take_result(struct frame_clock *clock)
{
    collect(clock);
    return TAKE(clock->answer);
}
