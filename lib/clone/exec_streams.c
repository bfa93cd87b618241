#include "clone/exec_streams.h"

#include "base/message.h"
#include "base/wait.h"

#include <sys/socket.h>

static struct stream *find(struct exec_streams *streams, unsigned id)
{
    for (size_t i = 0; i < STREAMS_MAX; i++)
        if (streams->each[i].id == id)
            return &streams->each[i];
    return NULL;
}

int exec_streams_open(struct exec_streams *streams)
{
    struct stream *stream = find(streams, 0);
    int ours = -1;

    if (!stream)
        return fail(ERROR_BUSY, "the clone is running %d commands already; try again", STREAMS_MAX);
    int theirs = socket_pair(SOCK_STREAM, &ours);
    if (theirs < 0)
        return -1;
    do
        streams->last_id = streams->last_id % UINT16_MAX + 1;
    while (find(streams, streams->last_id));
    *stream = (struct stream){.id = streams->last_id, .fd = ours};
    return theirs;
}

void exec_streams_watch(const struct exec_streams *streams, struct pollfd *fds)
{
    for (size_t i = 0; i < STREAMS_MAX; i++) {
        const struct stream *stream = &streams->each[i];
        fds[i] = (struct pollfd){stream->id ? stream->fd : -1,
                                 stream->out.length ? POLLIN | POLLOUT : POLLIN, 0};
    }
}

void exec_streams_serve(struct exec_streams *streams, const struct pollfd *fds,
                        struct channel *channel)
{
    for (size_t i = 0; i < STREAMS_MAX; i++) {
        struct stream *stream = &streams->each[i];
        struct frame frame;

        if (!fds[i].revents)
            continue;
        ssize_t got = buf_read(&stream->in, stream->fd);
        bool open =
            (got > 0 || (got < 0 && errno == EAGAIN)) && buf_flush(&stream->out, stream->fd) == 0;
        while (frame_take(&stream->in, &frame) > 0)
            frame_add(&channel->out, frame.type, stream->id, frame.payload, frame.length);
        if (open)
            continue;
        frame_add(&channel->out, FRAME_KILL, stream->id, NULL, 0);
        close(stream->fd);
        buf_free(&stream->in);
        buf_free(&stream->out);
        stream->id = 0;
    }
}

void exec_streams_deliver(struct exec_streams *streams, const struct frame *frame)
{
    struct stream *stream = frame->stream ? find(streams, frame->stream) : NULL;

    if (stream)
        frame_add(&stream->out, frame->type, 0, frame->payload, frame->length);
}

bool exec_streams_are_idle(const struct exec_streams *streams)
{
    for (size_t i = 0; i < STREAMS_MAX; i++)
        if (streams->each[i].id)
            return false;
    return true;
}

size_t exec_streams_backlog(const struct exec_streams *streams)
{
    size_t total = 0;

    for (size_t i = 0; i < STREAMS_MAX; i++)
        total += streams->each[i].out.length;
    return total;
}
