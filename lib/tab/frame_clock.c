#include "tab/frame_clock.h"

#include "base/wait.h"

enum { WINDOWS_MAX = 16, REST_MS_MAX = 200 };

/* A frame whose time is no later than the last one's is dropped. */
#define TICK_MS 0.01

void frame_clock_start(struct frame_clock *clock, struct cdp *cdp, const char *session)
{
    *clock = (struct frame_clock){cdp, .began = now_ms()};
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
static void hear_of_windows(struct frame_clock *clock, const char *method, const cJSON *params)
{
    const char *session = json_string(params, "sessionId", "");

    if (!strcmp(method, "Target.attachedToTarget") && json_is(params, "targetInfo.type", "page") &&
        json_true(params, "targetInfo.canAccessOpener") && clock->windows.count < WINDOWS_MAX)
        strings_add(&clock->windows, xstrndup(session, CDP_ID_MAX));
    for (size_t i = 1; i < clock->windows.count; i++)
        if (!strcmp(method, "Target.detachedFromTarget") &&
            !strcmp(clock->windows.item[i], session))
            forget(clock, i);
}

void frame_clock_event(struct frame_clock *clock, const char *method, const cJSON *params)
{
    if (!clock->cdp)
        return;
    hear_of_windows(clock, method, params);
    if (clock->navigated && !clock->knows_time && !strcmp(method, "Network.requestWillBeSent")) {
        clock->ahead = json_number(params, "timestamp", 0) * 1e3 - clock->navigated;
        clock->knows_time = true;
    }
}

void frame_clock_navigate(struct frame_clock *clock)
{
    clock->navigated = now_ms();
}

/* A page that has nothing to show yet gives no screenshot, and the next frame asks again. */
static void collect(struct frame_clock *clock)
{
    if (!clock->pending || !cdp_answered(clock->cdp, clock->pending))
        return;
    AUTO_JSON cJSON *result = cdp_take_result(clock->cdp, clock->pending);
    if (clock->is_wished &&
        (!json_get(clock->wish, "screenshot") || *json_string(result, "screenshotData", ""))) {
        clock->answer = TAKE(result) ?: cJSON_CreateObject();
        cJSON_Delete(TAKE(clock->wish));
    }
    clock->took = now_ms() - clock->began;
    clock->pending = 0;
    clock->is_wished = false;
    clock->turn = (clock->turn + 1) % clock->windows.count;
}

static void begin_round(struct frame_clock *clock)
{
    clock->began = now_ms();
    clock->is_wished = clock->wish;
    clock->is_urgent = false;
    if (clock->draws && clock->knows_time)
        clock->time = clock->time ? clock->time + TICK_MS : clock->began + clock->ahead;
}

double frame_clock_run(struct frame_clock *clock, enum frame_pace pace)
{
    if (!clock->cdp)
        return NO_DEADLINE;
    collect(clock);
    if (clock->draws || clock->wish)
        pace = PACE_SCREEN;
    if (pace == PACE_NONE)
        clock->began = now_ms();
    if (pace == PACE_NONE || clock->pending)
        return NO_DEADLINE;
    /* A slow guest must have time between frames for its page, and for idle callbacks. */
    double interval =
        MAX(pace, clock->took + MIN(clock->took, pace == PACE_LOADING ? REST_MS_MAX : 0));
    if (!clock->turn && !clock->is_urgent && now_ms() < clock->began + interval)
        return clock->began + interval;
    if (!clock->turn)
        begin_round(clock);
    cJSON *params = clock->is_wished ? json_copy(clock->wish) : cJSON_CreateObject();
    json_set(params, "noDisplayUpdates", cJSON_CreateBool(clock->turn || !clock->draws));
    json_set_number(params, "interval", MIN(interval, 2 * REST_MS_MAX));
    if (clock->time && !clock->turn)
        json_set_number(params, "frameTimeTicks", clock->time);
    clock->pending = cdp_send(clock->cdp, clock->windows.item[clock->turn],
                              "HeadlessExperimental.beginFrame", params);
    return NO_DEADLINE;
}

void frame_clock_draw(struct frame_clock *clock)
{
    clock->draws = true;
}

void frame_clock_wish(struct frame_clock *clock, const cJSON *screenshot)
{
    cJSON_Delete(clock->wish);
    cJSON_Delete(TAKE(clock->answer));
    clock->wish = screenshot ? json_make("{'screenshot':%j}", screenshot) : cJSON_CreateObject();
    clock->draws |= screenshot != NULL;
    clock->is_urgent = true;
    clock->is_wished = false;
}

cJSON *frame_clock_take_result(struct frame_clock *clock)
{
    collect(clock);
    return TAKE(clock->answer);
}
