/*
 * Running our scripts in every frame of a page, whatever its origin.
 *
 * A script cannot reach into a frame of another origin, so each frame is asked in turn: first for
 * the frames that it holds, and then, with their results, for its own. A frame that fails or hangs
 * costs only its own part. A page with no frames takes one call.
 */
#include "base/wait.h"
#include "shot/page.h"

enum { FRAMES_MAX = 200, DEPTH_MAX = 8, RESULTS_BYTES_MAX = 64 * MIB };

struct visit {
    struct page *page;
    const char *task;
    const cJSON *options;
    double until; /* for all the inner frames together */
    size_t asked, bytes;
    bool missed;
};

static struct frame *add(struct page *page, const char *id, const char *session)
{
    struct frame *frame = &page->frames[page->frame_count++];

    *frame = (struct frame){xstrdup(id), xstrdup(session), .until = NO_DEADLINE};
    return frame;
}

struct frame *frames_main(struct page *page)
{
    if (!page->frames) {
        page->frames = xalloc(FRAMES_MAX * sizeof *page->frames);
        add(page, page->tab, page->session);
    }
    return page->frames;
}

struct frame *frames_find(struct page *page, const char *id)
{
    for (size_t i = 0; i < page->frame_count; i++)
        if (!strcmp(page->frames[i].id, id))
            return &page->frames[i];
    return NULL;
}

void frames_forget(struct page *page)
{
    while (page->frame_count) {
        free(page->frames[--page->frame_count].id);
        free(page->frames[page->frame_count].session);
    }
    free(TAKE(page->frames));
}

/* One id, which the caller frees, from the answer to a command. */
static char *ask_id(struct visit *visit, const char *session, const char *method, cJSON *params,
                    const char *path)
{
    int sent = cdp_send(visit->page->shot->cdp, session, method, params);
    AUTO_JSON cJSON *result = page_await_until(visit->page, sent, visit->until);
    const char *id = json_string(result, path, NULL);

    if (result && !id)
        error_set(ERROR_BROWSER, "the frame has gone");
    return id ? xstrndup(id, 2 * (size_t)CDP_ID_MAX) : NULL;
}

/* The frame at that place in the list that its parent has just made. */
static struct frame *find_inner(struct visit *visit, const struct frame *parent, int index)
{
    struct page *page = visit->page;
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
    if (frames_find(page, id))
        return frames_find(page, id);
    if (page->frame_count < FRAMES_MAX)
        return add(page, id, parent->session);
    error_set(ERROR_BROWSER, "too many frames");
    return NULL;
}

/*
 * Only a frame in a process of its own is a target, and only once the targets have been listed. Any
 * other belongs to its parent's session.
 */
static int find_again(struct visit *visit, const struct frame *parent, struct frame *frame)
{
    cdp_post(visit->page->shot->cdp, NULL, "Target.getTargets",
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

static cJSON *visit_frame(struct visit *visit, struct frame *frame, int depth);

static cJSON *visit_inner(struct visit *visit, const struct frame *parent, int index, int depth)
{
    struct frame *frame = find_inner(visit, parent, index);

    if (!frame)
        return NULL;
    frame->until = visit->until;
    cJSON *value = visit_frame(visit, frame, depth);

    /* It is in another process, or has gone on to another document since it was last asked. */
    if (!value && error_code() == ERROR_BROWSER && find_again(visit, parent, frame) == 0)
        value = visit_frame(visit, frame, depth);
    return value;
}

static cJSON *gather(struct visit *visit, const struct frame *parent, int count, int depth)
{
    AUTO_JSON cJSON *results = cJSON_CreateArray();

    for (int i = 0; i < count; i++) {
        if (++visit->asked >= FRAMES_MAX || depth > DEPTH_MAX || now_ms() >= visit->until ||
            visit->bytes > RESULTS_BYTES_MAX) {
            visit->missed = true;
            break;
        }
        cJSON *value = visit_inner(visit, parent, i, depth);
        if (!value && error_code() != ERROR_BROWSER && error_code() != ERROR_SCRIPT &&
            !page_time_is_up(visit->page, visit->until))
            return NULL;
        AUTO_FREE char *printed = value ? json_print(value) : NULL;
        visit->bytes += printed ? strlen(printed) : 0;
        visit->missed |= !value;
        cJSON_AddItemToArray(results, value ? value : cJSON_CreateNull());
    }
    return TAKE(results);
}

static cJSON *visit_frame(struct visit *visit, struct frame *frame, int depth)
{
    AUTO_JSON cJSON *reply =
        script_call_in(visit->page, frame, visit->task,
                       json_make("{'options':%j,'id':%s}", visit->options, frame->id));
    int count = json_int(reply, "frames", 0);

    if (count > 0) {
        AUTO_JSON cJSON *results = gather(visit, frame, count, depth + 1);
        cJSON_Delete(TAKE(reply));
        if (results)
            reply = script_call_in(visit->page, frame, visit->task,
                                   json_make("{'options':%j,'id':%s,'results':%j}", visit->options,
                                             frame->id, results));
    }
    if (!reply)
        return NULL;
    return cJSON_DetachItemFromObjectCaseSensitive(reply, "value") ?: cJSON_CreateNull();
}

cJSON *frames_visit(struct page *page, const char *task, cJSON *options, bool *missed)
{
    AUTO_JSON cJSON *given = options;
    struct visit visit = {page, task, given, deadline_in(page_patience(page))};
    cJSON *value = visit_frame(&visit, frames_main(page), 0);

    *missed |= visit.missed;
    return value;
}
