#include "clone/event_loop.h"

#include "base/wait.h"
#include "clone/control_socket.h"
#include "clone/reception.h"

enum { BACKLOG_MAX = 8 * MIB };
enum {
    STOP,
    OWNER,
    CONTROL,
    HOLDER,
    GUEST,
    CONSOLE,
    TRAFFIC,
    TRANSFER,
    CLIENTS, /* early, since the entries up to the last in use count against ulimit -n */
    GATEWAY = CLIENTS + CLIENTS_MAX,
    STREAMS = GATEWAY + GATEWAY_FDS,
    WATCHED = STREAMS + STREAMS_MAX
};

/* Only whole messages go on. */
static void forward_browser(struct clone *clone)
{
    struct buf *said = &clone->machine.channel.cdp;

    while ((clone->scanned += strlen(buf_text(said) + clone->scanned)) < said->length) {
        if (!control_socket_hear_browser(clone, said->data) &&
            (!clone->filter || !clone->filter->from_browser(clone, said->data)))
            clients_hear(&clone->clients, said->data, clone->scanned);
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
    bool may_send = machine->channel.out.length <= BACKLOG_MAX;

    fds[STOP] = (struct pollfd){clone->stop, POLLIN, 0};
    fds[OWNER] = (struct pollfd){clone->terms.leased ? clone->job->channel : -1, POLLRDHUP, 0};
    fds[CONTROL] = (struct pollfd){clone->control, POLLIN, 0};
    fds[HOLDER] = (struct pollfd){clone->holder_count ? clone->holders[0] : -1, POLLRDHUP, 0};
    fds[GUEST] = (struct pollfd){machine->channel.fd, channel_events(&machine->channel), 0};
    fds[CONSOLE] = (struct pollfd){machine->vm.console.fd, POLLIN, 0};
    fds[TRAFFIC] = (struct pollfd){machine->traffic.ring ? machine->traffic.fd : -1, POLLIN, 0};
    fds[TRANSFER] = (struct pollfd){transfers_fd(&clone->transfers), POLLIN, 0};
    gateway_watch(&clone->gateway, fds + GATEWAY);
    clients_watch(&clone->clients, fds + CLIENTS, may_send);
    exec_streams_watch(&clone->streams, fds + STREAMS);
    if (clients_backlog(&clone->clients) + exec_streams_backlog(&clone->streams) > BACKLOG_MAX)
        fds[GUEST].events = 0;
    for (size_t i = STREAMS; i < WATCHED && !may_send; i++)
        fds[i].events = (short)((fds[i].events & POLLOUT) | POLLRDHUP);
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
    if (clone->holder_count || !exec_streams_are_idle(&clone->streams))
        clone->heard = now_ms();
    if (fds[HOLDER].revents) {
        close(clone->holders[0]);
        clone->holders[0] = clone->holders[--clone->holder_count];
    }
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
    reception_hear(clone, fds + CLIENTS);
    reception_see_off(clone);
    if (clone_state_is_over(clone->state))
        return 0;
    if (fds[CONTROL].revents && control_socket_serve(clone) < 0)
        return -1;
    if (fds[CONTROL].revents && hear_guest(clone) < 0) /* a save may have buffered frames */
        return machine_explain(&clone->machine);
    transfers_advance(&clone->transfers, clone, fds[TRANSFER].revents);
    do {
        reception_admit(clone);
        clients_flush(&clone->clients);
    } while (reception_see_off(clone) && !clone_state_is_over(clone->state));

    /* Most of the time there is room, and a turn of the loop is saved. */
    buf_flush(&clone->machine.channel.out, clone->machine.channel.fd);
    return 0;
}

int clone_turn(struct clone *clone)
{
    int result = turn(clone);

    if (result == 0 && !(clone_state_is_over(clone->state) && clone->clients.count))
        return 0;
    if (result == 0)
        end_for(clone, ENDING_DISCONNECTED);
    clone_move(clone, CLONE_END);
    reception_announce_end(clone);
    return result;
}
