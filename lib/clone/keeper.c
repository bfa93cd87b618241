#include "clone/keeper.h"

#include "base/home.h"
#include "base/service.h"
#include "base/text.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"
#include "net/refusal.h"

#include <sys/socket.h>

enum { BACKLOG_MAX = 8 * MIB, CONSOLE_TAIL = 1000, LOG_SHOWN = 60 * KIB, OPERATOR_SECONDS = 2 };
enum {
    STOP,
    CONTROL,
    GUEST,
    CONSOLE,
    GATEWAY,
    STREAMS = GATEWAY + GATEWAY_FDS,
    WATCHED = STREAMS + STREAMS_MAX
};

/* How one turn of the loop comes out, if not with an error. */
enum { GO_ON, RELEASED };

int keeper_open(struct keeper *keeper, cJSON *request, const char *target)
{
    const struct vm_plan *plan = &keeper->machine.vm.plan;

    keeper->stop = stop_signals();
    keeper->remover = -1;
    keeper->descriptor = request;
    keeper->refused = cJSON_CreateArray();
    keeper->socket_name = xformat(CLONE_SOCKET_PREFIX "%s", keeper->machine.id);
    keeper->control = service_listen(keeper->socket_name);
    if (keeper->control < 0 || gateway_open(&keeper->gateway) < 0)
        return -1;
    cJSON *clone = json_make("{'id':%s,'vmm':%s,'accel':%s,'cdp':%s,'proof':%s}",
                             keeper->machine.id, plan->vmm->name, plan->emulated ? "tcg" : "kvm",
                             keeper->gateway.url, keeper->gateway.proof);
    if (target)
        json_set_string(clone, "target", target);
    if (keeper->kept)
        json_set(clone, "kept", cJSON_CreateTrue());
    json_set(request, "clone", clone);
    return 0;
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
        if (!starts_with(text, CDP_KEEPER_PREFIX)) {
            frame_add(&keeper->machine.channel.out, FRAME_CDP, 0, text, length);
            continue;
        }
        keeper->failed |= starts_with(text, CDP_KEEPER_PREFIX "\"failed\"");
        keeper->kept |= keeper->failed && keeper->keep_failed;
        send_status(keeper);
    }
    if (pumped == 0)
        return GO_ON;
    websocket_close(client);
    return keeper->kept ? GO_ON : RELEASED;
}

/* Only whole messages go on, and none that could pass for the keeper's own. */
static void forward_browser(struct keeper *keeper)
{
    struct buf *said = &keeper->machine.channel.cdp;

    while ((keeper->scanned += strlen(buf_text(said) + keeper->scanned)) < said->length) {
        if (keeper->gateway.client.fd >= 0 && !starts_with(said->data, CDP_KEEPER_PREFIX))
            websocket_queue(&keeper->gateway.client, said->data, keeper->scanned);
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
        streams_deliver(&keeper->streams, &frame);
    forward_browser(keeper);
    return taken;
}

static cJSON *describe(const struct keeper *keeper)
{
    cJSON *line = json_copy(keeper->descriptor), *clone = json_get(line, "clone");

    descriptor_redact(line);
    json_remove(line, "timing");
    if (keeper->claimed)
        json_remove(clone, "target");
    if (keeper->kept)
        json_set(clone, "kept", cJSON_CreateTrue());
    json_set_string(clone, "state",
                    keeper->gateway.client.fd >= 0 ? "claimed"
                    : keeper->kept                 ? "kept"
                                                   : "ready");
    json_set_number(clone, "age_s", (double)(long)((now_ms() - keeper->born) / 1e3));
    json_set_number(clone, "pid", keeper->machine.vm.process.pid);
    json_set_number(clone, "keeper_pid", getpid());

    /* A data: URL or a script can be longer than a message, and the clone must still be listed. */
    AUTO_FREE char *text = json_print(line);
    if (strlen(text) <= LOG_SHOWN)
        return line;
    cJSON *brief = json_make("{'v':%d,'url':null,'golden':%j,'clone':%j}", DESCRIPTOR_VERSION,
                             json_get(line, "golden"), clone);
    cJSON_Delete(line);
    return brief;
}

static int hear_operator(struct keeper *keeper)
{
    AUTO_CLOSE int caller = socket_accept(keeper->control);
    AUTO_JSON cJSON *asked =
        caller < 0 ? NULL : message_receive(caller, NULL, deadline_in(OPERATOR_SECONDS));

    if (json_is(asked, "ask", "rm")) {
        keeper->remover = take_fd(&caller);
        return fail("lost", "the clone was removed");
    }
    if (json_is(asked, "ask", "describe")) {
        message_send(caller, describe(keeper), NULL);
    } else if (json_is(asked, "ask", "logs")) {
        AUTO_FREE char *text = vm_console_tail(&keeper->machine.vm, LOG_SHOWN);
        message_send(caller, json_make("{'text':%s}", text), NULL);
    } else if (json_is(asked, "ask", "exec")) {
        AUTO_CLOSE int stream = streams_open(&keeper->streams);
        if (stream < 0)
            message_send_error(caller);
        else
            message_send(caller, cJSON_CreateObject(), &(struct fds){{stream}, 1});
    }
    return GO_ON;
}

/* Neither side is read while the other has a backlog, so a flood costs bounded memory. */
static void watch(const struct keeper *keeper, struct pollfd *fds)
{
    const struct machine *machine = &keeper->machine;

    fds[STOP] = (struct pollfd){keeper->stop, POLLIN, 0};
    fds[CONTROL] = (struct pollfd){keeper->control, POLLIN, 0};
    fds[GUEST] = (struct pollfd){machine->channel.fd, channel_events(&machine->channel), 0};
    fds[CONSOLE] = (struct pollfd){machine->vm.console, POLLIN, 0};
    gateway_watch(&keeper->gateway, fds + GATEWAY);
    streams_watch(&keeper->streams, fds + STREAMS);
    if (keeper->gateway.client.out.length + streams_backlog(&keeper->streams) > BACKLOG_MAX)
        fds[GUEST].events = 0;
    for (size_t i = GATEWAY; i < WATCHED && machine->channel.out.length > BACKLOG_MAX; i++)
        if (i == GATEWAY || i >= STREAMS)
            fds[i].events = (short)((fds[i].events & POLLOUT) | POLLRDHUP);
}

static void admit(struct keeper *keeper)
{
    if (keeper->claimed && !keeper->kept) {
        gateway_turn_away(&keeper->gateway);
    } else if (gateway_admit(&keeper->gateway)) {
        keeper->claimed = true;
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
    double end = keeper->born + keeper->ttl * 1e3;
    double claim_by =
        keeper->kept || keeper->claimed ? NO_DEADLINE : keeper->born + CLAIM_SECONDS * 1e3;
    struct pollfd fds[WATCHED];

    watch(keeper, fds);
    wait_any(fds, WATCHED, MIN(end, claim_by));
    if (fds[STOP].revents)
        return fail("lost", "the clone's keeper was told to stop");
    if (now_ms() >= end)
        return fail("timeout", "the clone reached its --ttl");
    if (now_ms() >= claim_by)
        return fail(
            "unclaimed",
            "clone %s was not claimed within %d s and has ended; a filter after "
            "fc-clone may be buffering its output (try jq --unbuffered, grep --line-buffered or "
            "stdbuf -oL), or use --keep",
            keeper->machine.id, CLAIM_SECONDS);
    if (fds[CONSOLE].revents)
        vm_read_console(&keeper->machine.vm);
    streams_serve(&keeper->streams, fds + STREAMS, &keeper->machine.channel);
    gateway_serve(&keeper->gateway, fds + GATEWAY);
    if (fds[GUEST].revents && hear_guest(keeper) < 0)
        return machine_explain(&keeper->machine);
    if (fds[GATEWAY].revents && hear_client(keeper) == RELEASED)
        return RELEASED;
    admit(keeper);
    return fds[CONTROL].revents ? hear_operator(keeper) : GO_ON;
}

int keeper_run(struct keeper *keeper, void (*on_kept)(void *context), void *context)
{
    int result = GO_ON;

    keeper->born = now_ms();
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
                                  error_code(), error_message(), console));
    return -1;
}

void keeper_close(struct keeper *keeper)
{
    gateway_close(&keeper->gateway);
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

int clone_ask(const char *id, cJSON *question)
{
    AUTO_JSON cJSON *asked = question;
    AUTO_FREE char *name = xformat(CLONE_SOCKET_PREFIX "%s", id);
    AUTO_CLOSE int run = home_open("run");

    if (run < 0)
        return -1;
    AUTO_CLOSE int fd = strchr(id, '/') ? -1 : socket_connect(run, name, SOCK_SEQPACKET);
    if (fd < 0 || message_send(fd, TAKE(asked), NULL) < 0)
        return fail("input", "there is no clone \"%s\"; see: fc-clone ls", id);
    return take_fd(&fd);
}
