#include "clone/clients.h"

#include "base/text.h"
#include "clone/view.h"

/* What a held client may send ahead; and what all may leave unread, while there are several. */
enum { HELD_MAX = MIB, UNREAD_MAX = CDP_MESSAGE_MAX };

static bool have_own_sessions(const struct clients *clients)
{
    return clients->hub.channel;
}

void clients_open(struct clients *clients, struct channel *channel,
                  const struct standby_tab *standby, bool own_sessions)
{
    clients->root = (struct root_session){channel, standby};
    if (own_sessions)
        session_hub_begin(&clients->hub, &clients->root);
}

void clients_close(struct clients *clients)
{
    while (clients->count)
        clients_remove(clients, clients->count - 1);
    root_session_free(&clients->root);
}

static void tell(void *context, const char *text, size_t length)
{
    struct clone_client *client = context;

    if (!client->number && length > VIEW_MESSAGE_MAX)
        client->session.fault = "the guest sent a message that is too large for a view";
    if (!client->session.fault)
        websocket_queue(&client->socket, text, length);
}

struct clone_client *clients_add(struct clients *clients, struct visitor *visitor)
{
    struct clone_client *client = xalloc(sizeof *client);

    *client = (struct clone_client){.number = visitor->is_view ? 0 : ++clients->numbered,
                                    .is_local = visitor->is_local,
                                    .takes_turns = visitor->takes_turns,
                                    .session = {&clients->hub, tell, client, TAKE(visitor->page)}};
    gateway_accept(visitor, &client->socket);
    cdp_session_begin(&client->session);
    return clients->each[clients->count++] = client;
}

void clients_remove(struct clients *clients, size_t index)
{
    AUTO_FREE struct clone_client *client = clients->each[index];

    websocket_close(&client->socket);
    cdp_session_end(&client->session);
    for (clients->count--; index < clients->count; index++)
        clients->each[index] = clients->each[index + 1];
}

struct clone_client *clients_numbered(const struct clients *clients, int number)
{
    for (size_t i = 0; i < clients->count; i++)
        if (clients->each[i]->number == number)
            return clients->each[i];
    return NULL;
}

struct clone_client *clients_in_turn(const struct clients *clients)
{
    for (size_t i = 0; i < clients->count; i++)
        if (clients->each[i]->takes_turns)
            return clients->each[i];
    return NULL;
}

size_t clients_at_work(const struct clients *clients)
{
    size_t count = 0;

    for (size_t i = 0; i < clients->count; i++)
        count += clients->each[i]->number != 0;
    return count;
}

void clients_send(struct clients *clients, struct clone_client *from, const char *text)
{
    if (have_own_sessions(clients))
        cdp_session_from_client(&from->session, text);
    else
        root_session_send(&clients->root, text);
}

/* None could pass for the keeper's own. */
void clients_hear(struct clients *clients, char *text, size_t length)
{
    if (!root_session_hear(&clients->root, text, length) || starts_with(text, CDP_KEEPER_PREFIX))
        return;
    if (!have_own_sessions(clients)) {
        if (clients->count)
            tell(clients->each[0], text, length);
        return;
    }
    struct cdp_message message = cdp_message_read(text, length);
    for (size_t i = 0; i < clients->count; i++)
        if (cdp_session_from_browser(&clients->each[i]->session, &message))
            return;
    session_hub_hear(&clients->hub, &message);
    for (size_t i = 0; i < clients->count; i++)
        cdp_session_begin(&clients->each[i]->session);
}

void clients_watch(const struct clients *clients, struct pollfd *fds, bool may_send)
{
    for (size_t i = 0; i < CLIENTS_MAX; i++)
        fds[i] = (struct pollfd){-1};
    for (size_t i = 0; i < clients->count; i++) {
        const struct clone_client *client = clients->each[i];
        fds[i] = (struct pollfd){client->socket.fd, websocket_events(&client->socket), 0};
        if (!may_send || client->session.held.length + clients->root.held.length > HELD_MAX)
            fds[i].events = (short)((fds[i].events & POLLOUT) | POLLRDHUP);
    }
}

size_t clients_backlog(const struct clients *clients)
{
    return clients->count == 1 ? clients->each[0]->socket.out.length : 0;
}

static void restore_settings(const struct clients *clients)
{
    size_t latest = 0;

    for (size_t i = 0; i < clients->count; i++)
        latest = MAX(latest, session_tree_latest(&clients->each[i]->session.tree));
    for (size_t i = 0; i < clients->count; i++)
        session_tree_restore(&clients->each[i]->session.tree, clients->hub.channel, latest);
}

void clients_flush(struct clients *clients)
{
    struct clone_client *slowest = NULL;
    size_t unread = 0;

    if (clients->hub.has_lost_session)
        restore_settings(clients);
    for (size_t i = 0; i < clients->count; i++) {
        struct clone_client *client = clients->each[i];
        buf_flush(&client->socket.out, client->socket.fd);
        unread += client->socket.out.length;
        if (!slowest || client->socket.out.length > slowest->socket.out.length)
            slowest = client;
    }
    clients->hub.has_lost_session = false;
    if (slowest && clients->count > 1 && unread > UNREAD_MAX)
        slowest->session.fault = "it has left too many messages unread";
}
