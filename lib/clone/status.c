#include "clone/status.h"

#include "base/text.h"
#include "base/wait.h"
#include "net/refusal.h"

enum { CONSOLE_TAIL = 1000, PCAP_PIECE = MIB, LINGER_SECONDS = 30 };

void status_tell(struct clone_client *client, cJSON *message)
{
    AUTO_FREE char *text = json_print(message);

    cJSON_Delete(message);
    websocket_queue(&client->socket, text, strlen(text));
}

static void catch_up(struct clone *clone)
{
    struct machine *machine = &clone->machine;

    if (machine->traffic.ring)
        traffic_catch_up(&machine->traffic, &clone->refused);
    else
        refusals_read(machine->slot.fds.fd[SLOT_REFUSALS], &clone->refused);
}

static cJSON *describe(struct clone *clone)
{
    struct machine *machine = &clone->machine;
    AUTO_JSON cJSON *usage = memory_usage(&machine->memory) ?: cJSON_CreateObject();
    AUTO_FREE char *console = vm_console_tail(&machine->vm, CONSOLE_TAIL);

    json_set_number(usage, "cpu_ms", (double)(long)vm_cpu_ms(&machine->vm));
    catch_up(clone);
    AUTO_JSON cJSON *refused = json_of_strings(&clone->refused) ?: cJSON_CreateArray();
    cJSON *status = json_make("{'fcvm':'status','usage':%j,'refused':%j,'proxy_error':%s,'console':"
                              "%s,'kept':%b,'clients':%d}",
                              usage, refused, relay_last_error(&machine->relay), console,
                              clone_state_is_kept(clone->state), clone->clients.numbered);
    json_set(status, "traffic", traffic_describe(&machine->traffic));
    return status;
}

static cJSON *piece_of_pcap(const struct buf *pcap, size_t from)
{
    from = MIN(from, pcap->length);
    AUTO_FREE char *data =
        base64_encode(buf_text(pcap) + from, MIN(pcap->length - from, PCAP_PIECE));
    return json_make("{'fcvm':'pcap','data':%s}", data);
}

void status_answer(struct clone *clone, struct clone_client *client, const char *question)
{
    AUTO_JSON cJSON *asked = json_parse(question, strlen(question));
    struct machine *machine = &clone->machine;
    bool is_claimant = client->number == 1;

    if (json_is(asked, "fcvm", "pcap")) {
        status_tell(client,
                    piece_of_pcap(&machine->traffic.pcap, (size_t)json_int(asked, "from", 0)));
        return;
    }
    if (json_number(asked, "retry_after", 0) > 0)
        job_slow_host(clone->job, json_number(asked, "retry_after", 0));
    if (is_claimant && json_is(asked, "fcvm", "failed"))
        clone_move(clone, CLONE_FAIL);
    if (clone->terms.keep_failed)
        clone_move(clone, CLONE_KEEP); /* this moves only a clone that is failing */

    /* The record is whole only if the guest sends nothing after it. */
    if (machine->traffic.ring && is_claimant && json_true(asked, "last") &&
        !clone_state_is_kept(clone->state))
        vm_freeze(&machine->vm);
    status_tell(client, describe(clone));
}

void status_reset(struct clone *clone)
{
    catch_up(clone);
    strings_free(&clone->refused);
    relay_last_error(&clone->machine.relay);
    free(TAKE(clone->machine.relay.last_error));
}

/* Leases are skipped: their clients are seldom fcvm's own, and would not ask for the record. */
void status_linger(struct clone *clone)
{
    struct clone_client *client = clients_in_turn(&clone->clients);
    double deadline = deadline_in(LINGER_SECONDS);

    if (!clone->machine.traffic.ring || !client || clone->terms.leased)
        return;
    vm_freeze(&clone->machine.vm);
    for (struct websocket *socket = &client->socket;
         wait_fd(socket->fd, websocket_events(socket), deadline) >= 0 &&
         websocket_pump(socket) == 0;) {
        for (struct buf *inbox = &socket->inbox; inbox->length;
             buf_drop(inbox, strlen(inbox->data) + 1))
            if (starts_with(inbox->data, CDP_KEEPER_PREFIX))
                status_answer(clone, client, inbox->data);
    }
}
