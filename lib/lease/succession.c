#include "lease/succession.h"

#include "base/message.h"
#include "base/text.h"
#include "base/wait.h"

enum { SUCCESSION_VERSION = 1, ANSWER_SECONDS = 10, FIRST_ANSWER_SECONDS = 120 };

/* A lease or a request can be longer than a message, so it is in a file, before its socket. */
enum { PARCEL_FILE, PARCEL_SOCKET, PARCEL_FDS };

/* Frees `contents`. */
static int send_parcel(int peer, cJSON *contents, int socket)
{
    AUTO_CLOSE int file = json_to_file(contents);

    cJSON_Delete(contents);
    return file < 0 ? -1
                    : message_send(peer, cJSON_CreateObject(),
                                   &(struct fds){{file, socket}, PARCEL_FDS});
}

static cJSON *open_parcel(const struct fds *fds)
{
    if (fds->count == PARCEL_FDS)
        return json_from_file(fds->fd[PARCEL_FILE]);
    error_set(ERROR_PROTOCOL, "the other server sent a malformed message");
    return NULL;
}

static int await_word(int peer)
{
    AUTO_JSON cJSON *word = message_receive(peer, NULL, deadline_in(ANSWER_SECONDS));
    return word ? 0 : -1;
}

/* A capture's lease is of no use without its process, and one that is ending needs nobody. */
static bool is_passed_on(const struct lease *lease)
{
    return lease->state == LEASE_LIVE && !lease->settings.terms.for_shot && !lease->last_words;
}

static cJSON *pack_lease(const struct lease *lease)
{
    AUTO_FREE char *said = base64_encode(buf_text(&lease->said), lease->said.length);

    return json_make("{'descriptor':%j,'name':%s,'owner':%s,'client':%s,'asked_at':%f,'keep':%b,"
                     "'ttl':%f,'said':%s}",
                     lease->descriptor, lease->name, lease->account->grant.name, lease->peer->name,
                     lease->asked_at, lease->settings.terms.keep, lease->settings.terms.ttl, said);
}

static int adopt_lease(struct lease_server *server, struct fds *fds)
{
    AUTO_JSON cJSON *packed = open_parcel(fds);

    if (!packed)
        return -1;
    struct lease lease = {
        .descriptor = json_copy(json_get(packed, "descriptor")),
        .settings.terms = {.keep = json_true(packed, "keep"), .ttl = json_number(packed, "ttl", 0)},
        .account = accounts_named(&server->access.accounts, json_string(packed, "owner", NULL)),
        .name = xstrdup_or_null(json_string(packed, "name", NULL)),
        .asked_at = json_number(packed, "asked_at", 0),
        .channel = take_fd(&fds->fd[PARCEL_SOCKET])};
    base64_decode(json_string(packed, "said", ""), &lease.said);
    lease_table_adopt(&server->table, &lease, json_string(packed, "client", ""));
    return 0;
}

static int take_port(struct port *port, int predecessor, bool insist)
{
    AUTO_FDS struct fds fds = {0};
    AUTO_JSON cJSON *answer =
        message_send(predecessor,
                     json_make("{'ask':'port','v':%d,'insist':%b}", SUCCESSION_VERSION, insist),
                     NULL) < 0
            ? NULL
            : message_receive(predecessor, &fds, deadline_in(FIRST_ANSWER_SECONDS));

    if (fds.count != 2)
        return answer ? fail(ERROR_PROTOCOL, "the other server sent no port") : -1;
    port->listener = take_fd(&fds.fd[0]);
    port->control = take_fd(&fds.fd[1]);
    return 0;
}

static int take_leases(struct lease_server *server, int predecessor)
{
    while (message_send(predecessor, cJSON_CreateObject(), NULL) == 0) {
        AUTO_FDS struct fds fds = {0};
        AUTO_JSON cJSON *word =
            message_receive(predecessor, &fds, deadline_in(FIRST_ANSWER_SECONDS));
        if (json_true(word, "done"))
            return 0;
        if (!word || adopt_lease(server, &fds) < 0)
            break;
    }
    return -1;
}

int succession_take(struct lease_server *server, int predecessor, bool insist)
{
    server->predecessor = predecessor;
    if (take_port(&server->port, predecessor, insist) < 0 || take_leases(server, predecessor) < 0)
        return -1;
    AUTO_FREE char *line =
        xformat("took over the port; leases passed on: %zu", lease_table_begun(&server->table));
    server->table.log(line);
    lease_table_release_withdrawn(&server->table);
    return 0;
}

void succession_hear(struct lease_server *server, connection_handler *route)
{
    while (fd_is_ready(server->predecessor, POLLIN)) {
        AUTO_FDS struct fds fds = {0};
        AUTO_JSON cJSON *word = message_receive(server->predecessor, &fds, 0);
        AUTO_JSON cJSON *packed = word ? open_parcel(&fds) : NULL;
        AUTO_BUF struct buf request = {0};

        if (packed && base64_decode(json_string(packed, "request", ""), &request) == 0)
            admission_adopt(&server->connections, take_fd(&fds.fd[PARCEL_SOCKET]), &request, route,
                            server);
        else if (!word && !error_is_shortage())
            close_fd(&server->predecessor);
        else
            server->table.log(error_message());
    }
}

void succession_pass_request(const struct lease_server *server, struct connection *connection)
{
    AUTO_BUF struct buf request = {0};

    buf_add_text(&request, connection->head);
    buf_add(&request, buf_text(&connection->in), connection->in.length);
    AUTO_FREE char *encoded = base64_encode(request.data, request.length);
    if (send_parcel(server->successor, json_make("{'request':%s}", encoded), connection->fd) == 0) {
        connection_move(connection, CONNECTION_OVER);
        return;
    }
    error_set(ERROR_BUSY, "the server is stopping, and cannot reach its successor");
    connection_refuse(connection, 503);
}

/* The successor then answers it afresh. A clone that was being restored for it here is dropped. */
static void pass_on_waiter(struct lease_server *server, const struct lease *lease)
{
    struct waiter *waiter = lease->waiter;

    if (lease->state == LEASE_ENDING || !waiter || !waiter->connection ||
        waiter->connection->state != CONNECTION_WAITING)
        return;
    lease_table_forget(&server->table, waiter);
    succession_pass_request(server, waiter->connection);
}

static int offer(const struct lease_server *server, int successor)
{
    const struct port *port = &server->port;
    const struct lease *lease;

    if (message_send(successor, cJSON_CreateObject(),
                     &(struct fds){{port->listener, port->control}, 2}) < 0 ||
        await_word(successor) < 0)
        return -1;
    TAILQ_FOREACH (lease, &server->table.begun, link)
        if (is_passed_on(lease) && (send_parcel(successor, pack_lease(lease), lease->channel) < 0 ||
                                    await_word(successor) < 0))
            return -1;
    return message_send(successor, json_make("{'done':true}"), NULL);
}

static void withdraw(struct lease_server *server)
{
    struct lease_table *table = &server->table;

    port_give_up(&server->port);
    for (struct lease *next = TAILQ_FIRST(&table->begun), *lease; (lease = next);) {
        next = TAILQ_NEXT(lease, link);
        pass_on_waiter(server, lease);
        if (!is_passed_on(lease))
            continue;
        lease_table_drop(table, lease);
        table->most_leases = MAX(table->most_leases - 1, 1); /* its clone still holds memory */
    }
    for (struct lease *next = TAILQ_FIRST(&table->queued), *lease; (lease = next);) {
        next = TAILQ_NEXT(lease, link);
        pass_on_waiter(server, lease);
    }
}

static int check_claim(const struct lease_server *server, const cJSON *asked)
{
    if (json_int(asked, "v", 0) != SUCCESSION_VERSION)
        return fail(ERROR_UNSUPPORTED, "the server there is of a version that cannot hand over to "
                                       "this one; stop it first");
    if (!server->draining && !json_true(asked, "insist"))
        return fail(ERROR_SYSTEM, "another fc-clone serve has it; --take-over replaces that one");
    return 0;
}

void succession_give(struct lease_server *server, int caller, const cJSON *asked)
{
    AUTO_CLOSE int successor = caller;

    if (check_claim(server, asked) < 0) {
        message_send_error(successor);
    } else if (offer(server, successor) < 0) {
        error_prefix("going on, since a successor failed to take over");
        server->table.log(error_message());
    } else {
        server->successor = take_fd(&successor);
        server->table.log("a successor has the port and the leases; finishing what has begun");
        withdraw(server);
    }
}
