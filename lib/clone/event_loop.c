#include "clone/event_loop.h"

#include "base/text.h"
#include "base/wait.h"
#include "clone/control_socket.h"
#include "clone/status.h"

enum { BACKLOG_MAX = 8 * MIB, CONSOLE_TAIL = 1000 };
enum {
    STOP,
    OWNER,
    CONTROL,
    GUEST,
    CONSOLE,
    TRAFFIC,
    TRANSFER,
    GATEWAY,
    STREAMS = GATEWAY + GATEWAY_FDS,
    WATCHED = STREAMS + STREAMS_MAX
};

static void hear_client(struct clone *clone)
{
    struct websocket *client = &clone->gateway.client;
    int pumped = websocket_pump(client);

    for (size_t length; client->inbox.length; buf_drop(&client->inbox, length)) {
        const char *text = client->inbox.data;
        length = strlen(text) + 1;
        clone->heard = now_ms();
        if (starts_with(text, CDP_KEEPER_PREFIX))
            status_answer(clone, text);
        else if (!clone->filter || !clone->filter->from_client(clone, text))
            cdp_session_from_client(&clone->session, text);
    }
    if (pumped == 0)
        return;
    websocket_close(client);
    cdp_session_end(&clone->session);
    clone->heard = now_ms();
    clone_move(clone, CLONE_LEAVE);
}

/* Only whole messages go on, and none that could pass for the keeper's own. */
static void forward_browser(struct clone *clone)
{
    struct buf *said = &clone->machine.channel.cdp;

    while ((clone->scanned += strlen(buf_text(said) + clone->scanned)) < said->length) {
        if (!control_socket_hear_browser(clone, said->data) &&
            (!clone->filter || !clone->filter->from_browser(clone, said->data)))
            clone_pass_to_client(clone, said->data, clone->scanned);
        buf_drop(said, clone->scanned + 1);
        clone->scanned = 0;
    }
}

static int hear_guest(struct clone *clone)
{
    struct channel *channel = &clone->machine.channel;
    int taken = channel_pump(channel) < 0 ? -1 : 1;
    struct frame frame;

    while (taken > 0 && (taken = channel_take(channel, &frame)) > 0)
        exec_streams_deliver(&clone->streams, &frame);
    forward_browser(clone);
    return taken;
}

/* Neither side is read while the other has a backlog, so a flood costs bounded memory. */
static void watch(const struct clone *clone, struct pollfd *fds)
{
    const struct machine *machine = &clone->machine;

    fds[STOP] = (struct pollfd){clone->stop, POLLIN, 0};
    fds[OWNER] = (struct pollfd){clone->terms.leased ? clone->job->channel : -1, POLLRDHUP, 0};
    fds[CONTROL] = (struct pollfd){clone->control, POLLIN, 0};
    fds[GUEST] = (struct pollfd){machine->channel.fd, channel_events(&machine->channel), 0};
    fds[CONSOLE] = (struct pollfd){machine->vm.console.fd, POLLIN, 0};
    fds[TRAFFIC] = (struct pollfd){machine->traffic.ring ? machine->traffic.fd : -1, POLLIN, 0};
    fds[TRANSFER] = (struct pollfd){transfers_fd(&clone->transfers), POLLIN, 0};
    gateway_watch(&clone->gateway, fds + GATEWAY);
    exec_streams_watch(&clone->streams, fds + STREAMS);
    if (clone->gateway.client.out.length + exec_streams_backlog(&clone->streams) > BACKLOG_MAX)
        fds[GUEST].events = 0;
    size_t unsent = machine->channel.out.length + clone->session.held.length;
    for (size_t i = GATEWAY; i < WATCHED && unsent > BACKLOG_MAX; i++)
        if (i == GATEWAY || i >= STREAMS)
            fds[i].events = (short)((fds[i].events & POLLOUT) | POLLRDHUP);
}

static void admit(struct clone *clone)
{
    bool kept = clone_state_is_kept(clone->state);

    if (clone_state_is_used(clone->state) && !kept) {
        gateway_turn_away(&clone->gateway);
    } else if (!clone->session.closing && gateway_admit(&clone->gateway)) {
        clone_move(clone, CLONE_CLAIM);
        clone->heard = now_ms();
        clone->clients++;
        const char *page = clone->gateway.page;
        if (page && *page)
            cdp_session_begin_at(&clone->session, &clone->machine.channel, page);
        else
            cdp_session_begin(&clone->session, &clone->machine.channel,
                              page   ? CDP_SESSION_PAGE
                              : kept ? CDP_SESSION_BROWSER
                                     : CDP_SESSION_ONLY);
        status_reset(clone);
    }
}

/* The time to claim a clone starts again whenever its line is still stuck in the pipeline. */
static bool has_waited_too_long(struct clone *clone)
{
    clone->look_at = deadline_in(1);
    clone->seconds_unclaimed = job_is_held_up(clone->job) ? 0 : clone->seconds_unclaimed + 1;
    return clone->seconds_unclaimed >= CLAIM_SECONDS;
}

static int end_for(struct clone *clone, enum ending ending)
{
    clone->ending = ending;
    return fail(ending == ENDING_TTL || ending == ENDING_IDLE ? ERROR_TIMEOUT : ERROR_LOST, "%s",
                ending_message(ending));
}

/* The lease server says why before it hangs up, unless it has died. */
static enum ending hear_owner(const struct clone *clone)
{
    AUTO_BUF struct buf word = {0};

    buf_read(&word, clone->job->channel);
    return ending_named(buf_text(&word), ENDING_STOPPED);
}

static double idle_at(const struct clone *clone)
{
    return clone->heard + clone->terms.idle * 1e3;
}

static int turn(struct clone *clone)
{
    double end = clone->born + clone->terms.ttl * 1e3;
    double look_at = clone->state == CLONE_OFFERED ? clone->look_at : NO_DEADLINE;
    struct pollfd fds[WATCHED];

    watch(clone, fds);
    if (wait_any(fds, WATCHED, MIN(MIN(end, idle_at(clone)), look_at)) < 0)
        return -1;
    if (!exec_streams_are_idle(&clone->streams))
        clone->heard = now_ms();
    if (fds[OWNER].revents)
        return end_for(clone, hear_owner(clone));
    if (fds[STOP].revents) {
        clone->ending = ENDING_STOPPED;
        return fail(ERROR_LOST, "the clone's keeper was told to stop");
    }
    if (now_ms() >= end || now_ms() >= idle_at(clone))
        return end_for(clone, now_ms() >= end ? ENDING_TTL : ENDING_IDLE);
    if (now_ms() >= look_at && has_waited_too_long(clone))
        return fail(
            ERROR_UNCLAIMED,
            "clone %s was not claimed within %d s and has ended; a filter after "
            "fc-clone may be buffering its output (try jq --unbuffered, grep --line-buffered or "
            "stdbuf -oL), or use --keep",
            clone->machine.id, CLAIM_SECONDS);
    if (fds[CONSOLE].revents)
        vm_read_console(&clone->machine.vm);
    if (fds[TRAFFIC].revents)
        traffic_read(&clone->machine.traffic, &clone->refused);
    exec_streams_serve(&clone->streams, fds + STREAMS, &clone->machine.channel);
    gateway_serve(&clone->gateway, fds + GATEWAY);
    if (fds[GUEST].revents && hear_guest(clone) < 0)
        return machine_explain(&clone->machine);
    if (fds[GATEWAY].revents)
        hear_client(clone);
    if (clone_state_is_over(clone->state))
        return 0;
    if (fds[CONTROL].revents && control_socket_serve(clone) < 0)
        return -1;
    if (fds[CONTROL].revents && hear_guest(clone) < 0) /* a save may have buffered frames */
        return machine_explain(&clone->machine);
    transfers_advance(&clone->transfers, clone, fds[TRANSFER].revents);
    admit(clone);

    /* Most of the time there is room, and a turn of the loop is saved. */
    buf_flush(&clone->machine.channel.out, clone->machine.channel.fd);
    if (clone->gateway.client.fd >= 0)
        buf_flush(&clone->gateway.client.out, clone->gateway.client.fd);
    return 0;
}

int clone_turn(struct clone *clone)
{
    if (turn(clone) == 0)
        return 0;
    struct error cause = error_save();
    AUTO_FREE char *console = vm_console_tail(&clone->machine.vm, CONSOLE_TAIL);
    clone_move(clone, CLONE_END);
    status_tell(clone, json_make("{'fcvm':'ended','code':%s,'message':%s,'console':%s}",
                                 error_name(cause.code), cause.message, console));
    status_linger(clone);
    AUTO_FREE char *reason = xformat("%s: %s", ending_name(clone->ending), cause.message);
    websocket_say_why(&clone->gateway.client, reason);
    return error_restore(&cause);
}
