#include "agent/channel.h"

#include "base/text.h"
#include "base/wait.h"

#include <time.h>

/* The guest's clock is behind by however long the greeting took to arrive. */
enum { CLOCK_ERROR_MAX_MS = 500, GREETINGS_MAX = 20 };
enum { QUOTED_MAX = 500 };

int channel_pump(struct channel *channel)
{
    int flushed = buf_flush(&channel->out, channel->fd);
    ssize_t got = buf_read(&channel->in, channel->fd);

    if (got == 0 || (got < 0 && (errno != EAGAIN || flushed < 0)))
        return fail(ERROR_CRASHED, "the virtual machine stopped");
    return 0;
}

short channel_events(const struct channel *channel)
{
    return channel->out.length ? POLLIN | POLLOUT : POLLIN;
}

int channel_take(struct channel *channel, struct frame *frame)
{
    int taken;

    while ((taken = frame_take(&channel->in, frame)) > 0 && frame->type == FRAME_CDP) {
        buf_add(&channel->cdp, frame->payload, frame->length);
        if (channel->cdp.length > CDP_MESSAGE_MAX + MIB)
            return fail(ERROR_TOO_LARGE, "a CDP message is larger than %zu MiB",
                        CDP_MESSAGE_MAX / MIB);
    }
    if (taken > 0 && frame->type == FRAME_BROWSER_ENDED)
        return fail(ERROR_CRASHED, "the browser in the guest ended");
    return taken;
}

static int wait_and_pump(struct channel *channel, double deadline)
{
    static const char late[] = "the guest did not answer in time";
    struct pollfd watched[] = {
        {channel->fd, channel_events(channel), 0},
        {channel->side.run ? channel->side.run(channel->side.context) : -1, POLLIN, 0}};

    if (now_ms() > deadline)
        return fail(ERROR_TIMEOUT, "%s", late);
    return wait_ready(watched, COUNT(watched), deadline, late) < 0 ? -1 : channel_pump(channel);
}

static int await_frame(struct channel *channel, struct frame *frame, double deadline)
{
    int taken;

    while ((taken = channel_take(channel, frame)) == 0)
        if (wait_and_pump(channel, deadline) < 0)
            return -1;
    return MIN(taken, 0);
}

static int await_done(struct channel *channel, double deadline)
{
    for (struct frame frame; await_frame(channel, &frame, deadline) == 0;) {
        if (frame.type == FRAME_DONE) {
            channel->reseeds =
                memmem(frame.payload, frame.length, AGENT_RESEEDS, strlen(AGENT_RESEEDS));
            channel->packs = memmem(frame.payload, frame.length, AGENT_PACKS, strlen(AGENT_PACKS));
            channel->twins = memmem(frame.payload, frame.length, AGENT_TWINS, strlen(AGENT_TWINS));
            return 0;
        }
        if (frame.type == FRAME_FAILED)
            return fail(ERROR_CRASHED, "in the guest: %.*s", (int)MIN(frame.length, QUOTED_MAX),
                        frame.payload);
    }
    return -1;
}

int channel_run(struct channel *channel, char *const *argv, double deadline)
{
    AUTO_BUF struct buf payload = {0}, said = {0};

    buf_add(&payload, &(struct exec_terminal){0}, sizeof(struct exec_terminal));
    frame_pack(&payload, argv);
    if (payload.length > FRAME_PAYLOAD_MAX)
        return fail(ERROR_INPUT, "the arguments take more than %d bytes", FRAME_PAYLOAD_MAX);
    frame_add(&channel->out, FRAME_EXEC, 1, payload.data, payload.length);
    for (struct frame frame; await_frame(channel, &frame, deadline) == 0;) {
        if (frame.type == FRAME_STDERR)
            buf_add(&said, frame.payload, MIN(frame.length, QUOTED_MAX - said.length));
        if (frame.type == FRAME_EXIT && frame.length == 1 && !*frame.payload)
            return 0;
        if (frame.type == FRAME_EXIT)
            return fail(ERROR_CRASHED, "in the guest: %.*s", (int)strcspn(buf_text(&said), "\n"),
                        buf_text(&said));
    }
    return -1;
}

int channel_call(struct channel *channel, enum frame_type type, char *const *strings,
                 double deadline)
{
    AUTO_BUF struct buf payload = {0};

    frame_pack(&payload, strings);
    if (payload.length > FRAME_PAYLOAD_MAX)
        return fail(ERROR_INPUT, "the arguments take more than %d bytes", FRAME_PAYLOAD_MAX);
    return channel_call_with(channel, type, &payload, deadline);
}

int channel_call_with(struct channel *channel, enum frame_type type, const struct buf *payload,
                      double deadline)
{
    frame_add(&channel->out, type, 0, payload->data, payload->length);
    return await_done(channel, deadline);
}

int channel_greet(struct channel *channel, double deadline)
{
    for (int i = 0; i < GREETINGS_MAX; i++) {
        double sent_at = now_ms();
        struct timespec now;

        clock_gettime(CLOCK_REALTIME, &now);
        struct hello hello = {now.tv_sec, now.tv_nsec, {0}};
        random_bytes(hello.seed, sizeof hello.seed);
        frame_add(&channel->out, FRAME_HELLO, 0, &hello, sizeof hello);
        if (await_done(channel, deadline) < 0)
            return -1;
        if (now_ms() - sent_at <= CLOCK_ERROR_MAX_MS)
            return 0;
    }
    return fail(ERROR_TIMEOUT, "the host is too busy to set the guest's clock; lower -j");
}

void channel_allow_on_demand(struct channel *channel, bool allowed)
{
    if (channel->twins)
        frame_add(&channel->out, FRAME_ON_DEMAND, 0, &(uint8_t){allowed}, 1);
}

void channel_send_cdp(struct channel *channel, const char *text)
{
    frame_add(&channel->out, FRAME_CDP, 0, text, strlen(text) + 1);
}

void channel_post_cdp(struct channel *channel, cJSON *command)
{
    AUTO_FREE char *text = json_print(command);

    channel_send_cdp(channel, text);
    cJSON_Delete(command);
}

static void wire_queue(void *context, const char *text, size_t length)
{
    (void)length;
    channel_send_cdp(context, text);
}

static int wire_exchange(void *context, double deadline)
{
    struct channel *channel = context;
    size_t before = channel->cdp.length;

    for (;;) {
        struct frame frame;
        int taken = channel_take(channel, &frame);
        if (taken < 0 || channel->cdp.length > before)
            return MIN(taken, 0);
        if (!taken && wait_and_pump(channel, deadline) < 0)
            return -1;
    }
}

struct cdp_wire channel_wire(struct channel *channel)
{
    return (struct cdp_wire){wire_queue, wire_exchange, &channel->cdp, channel};
}

void channel_close(struct channel *channel)
{
    close_fd(&channel->fd);
    buf_free(&channel->in);
    buf_free(&channel->out);
    buf_free(&channel->cdp);
}
