#include "clone/keeper.h"

#include "base/service.h"
#include "base/text.h"
#include "base/wait.h"
#include "net/refusal.h"

enum { BACKLOG_MAX = 8 * MIB, CONSOLE_TAIL = 1000 };
enum {
    STOP,
    OWNER,
    CONTROL,
    GUEST,
    CONSOLE,
    GATEWAY,
    STREAMS = GATEWAY + GATEWAY_FDS,
    WATCHED = STREAMS + STREAMS_MAX
};

/* How one turn of the loop comes out, if not with an error. */
enum { GO_ON, RELEASED };

int keeper_open(struct keeper *keeper)
{
    keeper->stop = stop_signals();
    keeper->remover = -1;
    keeper->refused = cJSON_CreateArray();
    keeper->socket_name = xformat(CLONE_SOCKET_PREFIX "%s", keeper->machine.id);
    keeper->control = service_listen(keeper->socket_name);
    if (chdir("/") < 0) /* a keeper must not pin the file system it was started on */
        return fail_errno("cannot leave the working directory");
    return keeper->control < 0 ? -1 : gateway_open(&keeper->gateway);
}

void keeper_mark_kept(const struct keeper *keeper, cJSON *clone)
{
    AUTO_FREE char *url = xformat("devtools://devtools/bundled/inspector.html?ws=%s" GATEWAY_PAGE,
                                  keeper->gateway.url + strlen("ws://"));

    json_set(clone, "kept", cJSON_CreateTrue());
    json_set_string(clone, "devtools", url);
}

void keeper_assign(struct keeper *keeper, cJSON *request, const char *target)
{
    const struct vm_plan *plan = &keeper->machine.vm.plan;
    cJSON *clone = json_make("{'id':%s,'vmm':%s,'accel':%s,'start':%s,'cdp':%s,'proof':%s}",
                             keeper->machine.id, plan->vmm->name, plan->emulated ? "tcg" : "kvm",
                             keeper->prepared ? "prepared" : "cold", keeper->gateway.url,
                             keeper->gateway.proof);

    if (target)
        json_set_string(clone, "target", target);
    if ((keeper->session.standby = TAKE(keeper->machine.standby)))
        json_set(clone, "standby",
                 json_make("{'session':%j,'setup':%j}",
                           json_get(keeper->session.standby, "session"),
                           json_get(keeper->session.standby, "setup")));
    if (keeper->kept)
        keeper_mark_kept(keeper, clone);
    json_set(request, "clone", clone);
    keeper->descriptor = request;
    keeper->born = keeper->heard = now_ms();
}

static void tell_client(struct keeper *keeper, cJSON *message)
{
    AUTO_FREE char *text = json_print(message);

    cJSON_Delete(message);
    if (keeper->gateway.client.fd >= 0)
        websocket_queue(&keeper->gateway.client, text, strlen(text));
}

static void send_status(struct keeper *keeper)
{
    struct machine *machine = &keeper->machine;
    AUTO_JSON cJSON *usage = memory_usage(&machine->memory);
    AUTO_FREE char *console = vm_console_tail(&machine->vm, CONSOLE_TAIL);

    if (!usage)
        usage = cJSON_CreateObject();
    json_set_number(usage, "cpu_ms", (double)(long)vm_cpu_ms(&machine->vm));
    refusals_read(machine->slot.fds.fd[SLOT_REFUSALS], keeper->refused);
    tell_client(keeper, json_make("{'fcvm':'status','usage':%j,'refused':%j,'proxy_error':%s,"
                                  "'console':%s,'kept':%b}",
                                  usage, keeper->refused, relay_last_error(&machine->relay),
                                  console, keeper->kept));
}

static int hear_client(struct keeper *keeper)
{
    struct websocket *client = &keeper->gateway.client;
    int pumped = websocket_pump(client);

    for (size_t length; client->inbox.length; buf_drop(&client->inbox, length)) {
        const char *text = client->inbox.data;
        length = strlen(text) + 1;
        keeper->heard = now_ms();
        if (!starts_with(text, CDP_KEEPER_PREFIX)) {
            cdp_session_from_client(&keeper->session, text);
            continue;
        }
        keeper->failed |= starts_with(text, CDP_KEEPER_PREFIX "\"failed\"");
        keeper->kept |= keeper->failed && keeper->keep_failed;
        send_status(keeper);
    }
    if (pumped == 0)
        return GO_ON;
    websocket_close(client);
    cdp_session_end(&keeper->session);
    keeper->heard = now_ms();
    return keeper->kept ? GO_ON : RELEASED;
}

/* Only whole messages go on, and none that could pass for the keeper's own. */
static void forward_browser(struct keeper *keeper)
{
    struct buf *said = &keeper->machine.channel.cdp;

    while ((keeper->scanned += strlen(buf_text(said) + keeper->scanned)) < said->length) {
        size_t length =
            keeper->gateway.client.fd < 0
                ? 0
                : cdp_session_from_browser(&keeper->session, said->data, keeper->scanned);
        if (length && !starts_with(said->data, CDP_KEEPER_PREFIX))
            websocket_queue(&keeper->gateway.client, said->data, length);
        buf_drop(said, keeper->scanned + 1);
        keeper->scanned = 0;
    }
}

static int hear_guest(struct keeper *keeper)
{
    struct channel *channel = &keeper->machine.channel;
    int taken = channel_pump(channel) < 0 ? -1 : 1;
    struct frame frame;

    while (taken > 0 && (taken = channel_take(channel, &frame)) > 0)
        exec_streams_deliver(&keeper->streams, &frame);
    forward_browser(keeper);
    return taken;
}

/* Neither side is read while the other has a backlog, so a flood costs bounded memory. */
static void watch(const struct keeper *keeper, struct pollfd *fds)
{
    const struct machine *machine = &keeper->machine;

    fds[STOP] = (struct pollfd){keeper->stop, POLLIN, 0};
    fds[OWNER] = (struct pollfd){keeper->owner_fd, POLLRDHUP, 0};
    fds[CONTROL] = (struct pollfd){keeper->control, POLLIN, 0};
    fds[GUEST] = (struct pollfd){machine->channel.fd, channel_events(&machine->channel), 0};
    fds[CONSOLE] = (struct pollfd){machine->vm.console.fd, POLLIN, 0};
    gateway_watch(&keeper->gateway, fds + GATEWAY);
    exec_streams_watch(&keeper->streams, fds + STREAMS);
    if (keeper->gateway.client.out.length + exec_streams_backlog(&keeper->streams) > BACKLOG_MAX)
        fds[GUEST].events = 0;
    size_t unsent = machine->channel.out.length + keeper->session.held.length;
    for (size_t i = GATEWAY; i < WATCHED && unsent > BACKLOG_MAX; i++)
        if (i == GATEWAY || i >= STREAMS)
            fds[i].events = (short)((fds[i].events & POLLOUT) | POLLRDHUP);
}

static void admit(struct keeper *keeper)
{
    if (keeper->claimed && !keeper->kept) {
        gateway_turn_away(&keeper->gateway);
    } else if (gateway_admit(&keeper->gateway)) {
        keeper->claimed = true;
        keeper->heard = now_ms();
        cdp_session_begin(&keeper->session, &keeper->machine.channel,
                          keeper->gateway.inspector ? CDP_SESSION_PAGE
                          : keeper->kept            ? CDP_SESSION_BROWSER
                                                    : CDP_SESSION_ONLY);
        /* What was refused before is not this client's. */
        refusals_read(keeper->machine.slot.fds.fd[SLOT_REFUSALS], keeper->refused);
        while (keeper->refused->child)
            cJSON_DeleteItemFromArray(keeper->refused, 0);
        relay_last_error(&keeper->machine.relay);
        free(TAKE(keeper->machine.relay.last_error));
    }
}

static int turn(struct keeper *keeper)
{
    double end = keeper->born + keeper->ttl * 1e3, idle_at = keeper->heard + keeper->idle * 1e3;
    double claim_by =
        keeper->kept || keeper->claimed ? NO_DEADLINE : keeper->born + CLAIM_SECONDS * 1e3;
    struct pollfd fds[WATCHED];

    watch(keeper, fds);
    if (wait_any(fds, WATCHED, MIN(MIN(end, idle_at), claim_by)) < 0)
        return -1;
    if (fds[OWNER].revents)
        return fail(ERROR_LOST, "the lease was released");
    if (fds[STOP].revents)
        return fail(ERROR_LOST, "the clone's keeper was told to stop");
    if (now_ms() >= end)
        return fail(ERROR_TIMEOUT, "the clone reached its --ttl");
    if (now_ms() >= idle_at)
        return fail(ERROR_TIMEOUT, "the lease's client was silent for its --idle time");
    if (now_ms() >= claim_by)
        return fail(
            ERROR_UNCLAIMED,
            "clone %s was not claimed within %d s and has ended; a filter after "
            "fc-clone may be buffering its output (try jq --unbuffered, grep --line-buffered or "
            "stdbuf -oL), or use --keep",
            keeper->machine.id, CLAIM_SECONDS);
    if (fds[CONSOLE].revents)
        vm_read_console(&keeper->machine.vm);
    exec_streams_serve(&keeper->streams, fds + STREAMS, &keeper->machine.channel);
    gateway_serve(&keeper->gateway, fds + GATEWAY);
    if (fds[GUEST].revents && hear_guest(keeper) < 0)
        return machine_explain(&keeper->machine);
    if (fds[GATEWAY].revents && hear_client(keeper) == RELEASED)
        return RELEASED;
    if (fds[CONTROL].revents && keeper_hear_operator(keeper) < 0)
        return -1;
    if (fds[CONTROL].revents && hear_guest(keeper) < 0) /* a save reads ahead */
        return machine_explain(&keeper->machine);
    admit(keeper);

    /* Most of the time there is room, and a turn of the loop is saved. */
    buf_flush(&keeper->machine.channel.out, keeper->machine.channel.fd);
    if (keeper->gateway.client.fd >= 0)
        buf_flush(&keeper->gateway.client.out, keeper->gateway.client.fd);
    return GO_ON;
}

int keeper_run(struct keeper *keeper, void (*on_kept)(void *context), void *context)
{
    int result = GO_ON;

    if (!keeper->prepared)
        slot_announce(&keeper->machine.slot);
    keeper->born = keeper->heard = now_ms();
    for (bool told = false; result == GO_ON; result = turn(keeper)) {
        if (keeper->kept && !told)
            on_kept(context);
        told = keeper->kept;
    }
    if (result == RELEASED)
        return 0;
    keeper->failed = true;
    AUTO_FREE char *console = vm_console_tail(&keeper->machine.vm, CONSOLE_TAIL);
    tell_client(keeper, json_make("{'fcvm':'ended','code':%s,'message':%s,'console':%s}",
                                  error_name(error_code()), error_message(), console));
    return -1;
}

void keeper_close(struct keeper *keeper)
{
    gateway_close(&keeper->gateway);
    cdp_session_end(&keeper->session);
    if (keeper->socket_name) {
        service_unlisten(keeper->socket_name);
        close_fd(&keeper->control);
    }
    /* Only a whole, ordinary request is a fair sample of what clones need. */
    machine_release(&keeper->machine, keeper->claimed && !keeper->kept && !keeper->failed);
    if (keeper->socket_name && keeper->remover >= 0)
        message_send(keeper->remover, cJSON_CreateObject(), NULL);
    free(TAKE(keeper->socket_name));
    cJSON_Delete(keeper->refused);
}
