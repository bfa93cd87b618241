#include "tab/frames.h"

#include "base/wait.h"
#include "tab/cut.h"
#include "tab/script.h"

enum { RESULTS_BYTES_MAX = 64 * MIB };

struct visit {
    struct tab *tab;
    const char *task;
    const cJSON *options;
    double until; /* for all the inner frames together */
    size_t asked, bytes;
    bool missed;
};

static char *ask_id(struct visit *visit, const char *session, const char *method, cJSON *params,
                    const char *path)
{
    return tab_ask(visit->tab, session, method, params, path, visit->until);
}

/* The frame at that place in the list that its parent has just made. */
static struct page_frame *find_inner(struct visit *visit, const struct page_frame *parent,
                                     int index)
{
    struct frame_list *frames = tab_frames(visit->tab);
    AUTO_FREE char *expression = xformat("fcvm.frames[%d]", index);
    AUTO_FREE char *element =
        ask_id(visit, parent->session, "Runtime.evaluate",
               json_make("{'expression':%s,'contextId':%d}", expression, parent->world),
               "result.objectId");
    AUTO_FREE char *id = element ? ask_id(visit, parent->session, "DOM.describeNode",
                                          json_make("{'objectId':%s}", element), "node.frameId")
                                 : NULL;

    if (!id)
        return NULL;
    struct page_frame *frame =
        frame_list_find(frames, id) ?: frame_list_add(frames, id, parent->session);
    if (!frame)
        error_set(ERROR_BROWSER, "too many frames");
    return frame;
}

/*
 * Only a frame in a process of its own is a target, and only once the targets have been listed. Any
 * other belongs to its parent's session.
 */
static int find_again(struct visit *visit, const struct page_frame *parent,
                      struct page_frame *frame)
{
    cdp_post(tab_cdp(visit->tab), NULL, "Target.getTargets",
             json_make("{'filter':[{'type':'iframe'}]}"));
    char *session = ask_id(visit, NULL, "Target.attachToTarget",
                           json_make("{'targetId':%s,'flatten':true}", frame->id), "sessionId");

    if (!session && error_code() != ERROR_BROWSER)
        return -1;
    free(frame->session);
    frame->session = session ? session : xstrdup(parent->session);
    frame->world = 0;
    return 0;
}

static cJSON *visit_frame(struct visit *visit, struct page_frame *frame, int depth);

static cJSON *visit_inner(struct visit *visit, const struct page_frame *parent, int index,
                          int depth)
{
    struct page_frame *frame = find_inner(visit, parent, index);

    if (!frame)
        return NULL;
    frame->until = visit->until;
    cJSON *value = visit_frame(visit, frame, depth);

    /* It is in another process, or has gone on to another document since it was last asked. */
    if (!value && error_code() == ERROR_BROWSER && find_again(visit, parent, frame) == 0)
        value = visit_frame(visit, frame, depth);
    return value;
}

static cJSON *gather(struct visit *visit, const struct page_frame *parent, int count, int depth)
{
    AUTO_JSON cJSON *results = cJSON_CreateArray();

    for (int i = 0; i < count; i++) {
        if (++visit->asked >= FRAMES_MAX || depth > FRAMES_DEPTH_MAX || now_ms() >= visit->until ||
            visit->bytes > RESULTS_BYTES_MAX) {
            visit->missed = true;
            break;
        }
        cJSON *value = visit_inner(visit, parent, i, depth);
        if (!value && error_code() != ERROR_BROWSER && error_code() != ERROR_SCRIPT &&
            !tab_time_is_up(visit->tab, visit->until))
            return NULL;
        AUTO_FREE char *printed = value ? json_print(value) : NULL;
        visit->bytes += printed ? strlen(printed) : 0;
        visit->missed |= !value;
        cJSON_AddItemToArray(results, value ? value : cJSON_CreateNull());
    }
    return TAKE(results);
}

static cJSON *visit_frame(struct visit *visit, struct page_frame *frame, int depth)
{
    AUTO_JSON cJSON *reply =
        script_call_in(visit->tab, frame, visit->task,
                       json_make("{'options':%j,'id':%s}", visit->options, frame->id));
    int count = json_int(reply, "frames", 0);

    if (count > 0) {
        AUTO_JSON cJSON *results = gather(visit, frame, count, depth + 1);
        cJSON_Delete(TAKE(reply));
        if (results)
            reply = script_call_in(visit->tab, frame, visit->task,
                                   json_make("{'options':%j,'id':%s,'results':%j}", visit->options,
                                             frame->id, results));
    }
    if (!reply)
        return NULL;
    return cJSON_DetachItemFromObjectCaseSensitive(reply, "value") ?: cJSON_CreateNull();
}

cJSON *frames_visit(struct tab *tab, const char *task, cJSON *options, bool *missed)
{
    AUTO_JSON cJSON *given = options;
    struct visit visit = {tab, task, given, deadline_in(tab_spare_seconds(tab))};
    cJSON *value = visit_frame(&visit, tab_frames(tab)->each, 0);

    if (missed)
        *missed |= visit.missed;
    else if (visit.missed)
        cut_because(tab, "a frame did not answer in time, or there are too many frames");
    return value;
}

struct page_frame *frames_enter(struct tab *tab, const struct page_frame *parent, double until)
{
    struct visit visit = {tab, .until = until};
    struct page_frame *frame = find_inner(&visit, parent, 0);

    if (!frame)
        return NULL;
    frame->until = until;
    AUTO_JSON cJSON *answer = script_call_in(tab, frame, "dom.draw", cJSON_CreateNumber(0));
    return answer || (error_code() == ERROR_BROWSER && find_again(&visit, parent, frame) == 0)
               ? frame
               : NULL;
}
