#include "clone/reception.h"

#include "base/text.h"
#include "base/wait.h"
#include "clone/status.h"
#include "clone/view.h"

enum { CONSOLE_TAIL = 1000 };

static const char has_left[] = "it has left";

static void let_in(struct clone *clone, struct visitor *visitor)
{
    if (!clients_add(&clone->clients, visitor)->number)
        return;
    clone_move(clone, CLONE_CLAIM);
    clone->heard = now_ms();
    if (clients_at_work(&clone->clients) == 1)
        status_reset(clone);
}

/* A status, which the caller frees, or NULL. */
static char *refusal_of(const struct clone *clone, const struct visitor *visitor)
{
    if (!clone_takes_several(clone) && (visitor->is_view || visitor->page))
        return xstrdup("409 The clone is not kept");
    if (!clone_takes_several(clone) && clone_state_is_used(clone->state))
        return xstrdup("409 The clone has already been claimed");
    return clone->clients.count == CLIENTS_MAX
               ? xformat("429 The clone has %d clients already", CLIENTS_MAX)
               : NULL;
}

void reception_admit(struct clone *clone)
{
    struct gateway *gateway = &clone->gateway;

    for (size_t i = 0; i < gateway->count;) {
        struct visitor *visitor = &gateway->visitors[i];
        if (!visitor->acceptance || (visitor->takes_turns && clone_takes_several(clone) &&
                                     clients_in_turn(&clone->clients))) {
            i++;
            continue;
        }
        AUTO_FREE char *refusal = refusal_of(clone, visitor);
        if (!refusal)
            let_in(clone, visitor);
        gateway_dismiss(gateway, i, refusal);
    }
}

static void hear_view(struct clone *clone, struct clone_client *view, const char *text)
{
    enum view_deed deed = view_judge(text);

    if (deed == VIEW_ACTS)
        clone->heard = now_ms();
    if (deed == VIEW_OVERSTEPS)
        view->session.fault = "a view may only look, and use the mouse and keys";
    else
        clients_send(&clone->clients, view, text);
}

static void hear_at_work(struct clone *clone, struct clone_client *client, const char *text)
{
    clone->heard = now_ms();
    if (starts_with(text, CDP_KEEPER_PREFIX))
        status_answer(clone, client, text);
    else if (!clone->filter || !clone->filter->from_client(clone, client, text))
        clients_send(&clone->clients, client, text);
}

void reception_hear(struct clone *clone, const struct pollfd *fds)
{
    for (size_t i = 0; i < clone->clients.count; i++) {
        struct clone_client *client = clone->clients.each[i];
        struct buf *inbox = &client->socket.inbox;

        if (!(fds[i].revents & ~POLLOUT))
            continue;
        int pumped = websocket_pump(&client->socket);
        for (; inbox->length && !client->session.fault; buf_drop(inbox, strlen(inbox->data) + 1))
            (client->number ? hear_at_work : hear_view)(clone, client, inbox->data);
        if (pumped < 0)
            client->session.fault = has_left;
    }
}

static void see_off(struct clone *clone, size_t index)
{
    struct clone_client *client = clone->clients.each[index];
    const char *fault = client->session.fault;
    int number = client->number;

    if (fault != has_left) {
        AUTO_FREE char *warning = xformat("a client was disconnected: %s", fault);
        websocket_say_why(&client->socket, fault);
        if (clone->terms.leased)
            job_warn(clone->job, warning);
    }
    clients_remove(&clone->clients, index);
    if (!number)
        return;
    clone->heard = now_ms();
    if (clone_state_is_kept(clone->state) ? !clients_at_work(&clone->clients) : number == 1)
        clone_move(clone, CLONE_LEAVE);
}

bool reception_see_off(struct clone *clone)
{
    size_t before = clone->clients.count;

    for (size_t i = before; i--;)
        if (clone->clients.each[i]->session.fault)
            see_off(clone, i);
    return clone->clients.count < before;
}

void reception_announce_end(struct clone *clone)
{
    struct error cause = error_save();
    AUTO_FREE char *console = vm_console_tail(&clone->machine.vm, CONSOLE_TAIL);
    AUTO_FREE char *reason = xformat("%s: %s", ending_name(clone->ending), cause.message);

    for (size_t i = 0; i < clone->clients.count; i++)
        if (clone->clients.each[i]->number)
            status_tell(clone->clients.each[i],
                        json_make("{'fcvm':'ended','code':%s,'message':%s,'console':%s}",
                                  error_name(cause.code), cause.message, console));
    status_linger(clone);
    for (size_t i = 0; i < clone->clients.count; i++)
        websocket_say_why(&clone->clients.each[i]->socket, reason);
    error_restore(&cause);
}
