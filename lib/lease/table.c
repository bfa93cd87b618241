#include "lease/table.h"

#include "base/text.h"
#include "base/wait.h"
#include "cdp/websocket.h"
#include "clone/control_socket.h"
#include "clone/keeper.h"
#include "descriptor/descriptor.h"

#include <sys/socket.h>

static void move(struct lease_table *table, struct lease *lease, enum lease_state state)
{
    table->count[lease->state]--;
    table->count[lease->state = state]++;
}

static const char *id_of(const struct lease *lease)
{
    return lease->request.clone.id ?: "";
}

static void note(const struct lease_table *table, const struct lease *lease, const char *event)
{
    AUTO_FREE char *line =
        xformat("lease %s%sfor %s: %s", id_of(lease), *id_of(lease) ? " " : "", lease->peer, event);
    table->log(line);
}

/* A clone that is being torn down still holds its memory. */
static bool has_room(const struct lease_table *table)
{
    const size_t *count = table->count;

    return count[LEASE_STARTING] < table->most_restores &&
           count[LEASE_STARTING] + count[LEASE_LIVE] + count[LEASE_ENDING] < table->most_leases;
}

static size_t held_by(const struct lease_table *table, const char *peer, enum lease_state from,
                      enum lease_state to)
{
    size_t held = 0;

    for (const struct lease *each = table->first; each; each = each->next)
        held += each->state >= from && each->state <= to && !strcmp(each->peer, peer);
    return held;
}

static void turn_away(struct lease_table *table, struct connection *connection)
{
    table->refused++;
    error_set(ERROR_BUSY, "the server is at its limit and its queue is full; try again");
    connection_refuse(connection, 429);
}

/* So that one address cannot fill the queue against the rest, its newest gives way. */
static bool make_way(struct lease_table *table, const char *peer)
{
    size_t most = held_by(table, peer, LEASE_QUEUED, LEASE_QUEUED) + 2;
    struct lease *chosen = NULL;

    for (struct lease *each = table->first; each; each = each->next) {
        size_t queued = each->state == LEASE_QUEUED
                            ? held_by(table, each->peer, LEASE_QUEUED, LEASE_QUEUED)
                            : 0;
        if (queued >= most) {
            most = queued;
            chosen = each;
        }
    }
    if (chosen) {
        turn_away(table, TAKE(chosen->connection));
        lease_table_release(table, chosen);
    }
    return chosen;
}

void lease_table_request(struct lease_table *table, struct connection *connection,
                         cJSON *descriptor, const struct clone_settings *settings)
{
    lease_table_advance(table);
    if (!has_room(table) && table->count[LEASE_QUEUED] >= table->most_queued &&
        !make_way(table, connection->peer)) {
        turn_away(table, connection);
        cJSON_Delete(descriptor);
        return;
    }
    struct lease *lease = xalloc(sizeof *lease), **link = &table->first;
    *lease = (struct lease){
        LEASE_QUEUED,       descriptor,   *settings, .asked_at = now_ms(), .connection = connection,
        .worker.pidfd = -1, .channel = -1};
    memcpy(lease->peer, connection->peer, sizeof lease->peer);
    while (*link)
        link = &(*link)->next;
    *link = lease;
    table->count[LEASE_QUEUED]++;
}

void lease_table_release(struct lease_table *table, struct lease *lease)
{
    shutdown(lease->channel, SHUT_WR);
    move(table, lease, LEASE_ENDING);
}

/* With the error that its request has. */
static void give_up(struct lease_table *table, struct lease *lease)
{
    enum error_code code = error_named(json_string(lease->descriptor, "error.code", ""));
    bool asked_wrongly = code == ERROR_GOLDEN || code == ERROR_USAGE;

    table->failed++;
    note(table, lease, json_string(lease->descriptor, "error.message", ""));
    descriptor_redact(lease->descriptor);
    if (lease->connection)
        connection_answer_json(TAKE(lease->connection), asked_wrongly ? 400 : 500,
                               json_copy(lease->descriptor));
    lease_table_release(table, lease);
}

/* The oldest of those whose address holds the fewest. */
static struct lease *next_in_turn(const struct lease_table *table)
{
    struct lease *chosen = NULL;
    size_t fewest = SIZE_MAX;

    for (struct lease *each = table->first; each; each = each->next) {
        size_t held = each->state == LEASE_QUEUED
                          ? held_by(table, each->peer, LEASE_STARTING, LEASE_LIVE)
                          : SIZE_MAX;
        if (held < fewest) {
            fewest = held;
            chosen = each;
        }
    }
    return chosen;
}

static void start(struct lease_table *table, struct lease *lease)
{
    struct stage stage = {.step = "clone", .detached = true, .work = keeper_work};
    struct job job = {lease->descriptor, &lease->settings, stage.step};
    double since = lease->asked_at;

    descriptor_time(lease->descriptor, "queue_ms", &since);
    move(table, lease, LEASE_STARTING);
    lease->channel = job_start(&stage, &job, &lease->worker);
    if (lease->channel < 0) {
        descriptor_fail(lease->descriptor, "clone");
        give_up(table, lease);
    }
}

void lease_table_advance(struct lease_table *table)
{
    for (struct lease **link = &table->first, *lease; (lease = *link);) {
        if (lease->state != LEASE_ENDING || lease->channel >= 0 || lease->worker.pid) {
            link = &lease->next;
            continue;
        }
        if (lease->connection)
            connection_answer(lease->connection, 204, NULL, "");
        if (*id_of(lease))
            note(table, lease, "ended");
        *link = lease->next;
        table->count[LEASE_ENDING]--;
        cJSON_Delete(lease->descriptor);
        request_free(&lease->request);
        buf_free(&lease->said);
        free(lease);
    }
    while (table->count[LEASE_QUEUED] && has_room(table))
        start(table, next_in_turn(table));
}

static const char *secret_of(const struct lease *lease)
{
    return strrchr(lease->request.clone.cdp, '/') + 1;
}

bool lease_opens_with(const struct lease *lease, const char *secret)
{
    return lease->settings.terms.keep && secret_equal(secret, secret_of(lease));
}

void lease_connect(const struct lease *lease, struct connection *connection)
{
    AUTO_FREE char *acceptance = websocket_acceptance(
        http_request_header(&connection->request, "Sec-WebSocket-Key"), lease->request.clone.proof);

    if (!acceptance)
        error_set(ERROR_INPUT, "this address takes a WebSocket");
    AUTO_CLOSE int keeper =
        acceptance ? control_socket_ask(id_of(lease),
                                        json_make("{'ask':'adopt','acceptance':%s}", acceptance),
                                        &(struct fds){{connection->fd}, 1})
                   : -1;
    if (keeper < 0)
        connection_refuse(connection, acceptance ? 404 : 400);
    else
        close_fd(&connection->fd);
}

char *lease_table_address(const struct lease_table *table, const struct connection *connection)
{
    const char *host = http_request_header(&connection->request, "Host");
    return table->advertised ? xstrdup(table->advertised) : xformat("ws://%s", host);
}

static void send_descriptor(const struct lease_table *table, const struct lease *lease,
                            struct connection *connection)
{
    AUTO_FREE char *base = lease_table_address(table, connection);
    AUTO_FREE char *url = xformat("%s/leases/%s/%s", base, id_of(lease), secret_of(lease));
    cJSON *descriptor = json_copy(lease->descriptor);

    descriptor_redact(descriptor);
    json_set_string(json_get(descriptor, "clone"), "cdp", url);
    json_remove(json_get(descriptor, "clone"), "devtools");
    connection_answer_json(connection, 201, descriptor);
}

static void grant(struct lease_table *table, struct lease *lease)
{
    static const double bounds[CHECKOUT_BUCKETS] = CHECKOUT_BOUNDS;
    const char *start = json_string(lease->descriptor, "clone.start", "");
    struct checkouts *kind = lease->request.clone.prepared ? &table->prepared : &table->on_demand;
    double ms = now_ms() - lease->asked_at;
    AUTO_FREE char *event = xformat("%s, in %.1f ms", start, ms);
    struct connection *connection = TAKE(lease->connection);

    kind->count++;
    kind->seconds += ms / 1e3;
    for (size_t i = 0; i < CHECKOUT_BUCKETS; i++)
        kind->within[i] += ms / 1e3 <= bounds[i];
    move(table, lease, LEASE_LIVE);
    if (!connection)
        lease_table_release(table, lease);
    else if (lease->settings.terms.keep)
        send_descriptor(table, lease, connection);
    else
        lease_connect(lease, connection);
    note(table, lease, event);
}

static void hear_worker(struct lease_table *table, struct lease *lease)
{
    ssize_t got = buf_read(&lease->said, lease->channel);

    for (cJSON *line; (line = job_take_line(&lease->said));) {
        AUTO_JSON cJSON *spent = line;
        if (cJSON_IsString(line))
            note(table, lease, line->valuestring);
        if (!cJSON_IsObject(line) || lease->state != LEASE_STARTING)
            continue;
        spent = lease->descriptor;
        lease->descriptor = line;
        lease->request = request_read(line);
        if (json_get(line, "error"))
            give_up(table, lease);
        else
            grant(table, lease);
    }
    if (got > 0 || (got < 0 && errno == EAGAIN))
        return;
    close_fd(&lease->channel);
    if (lease->state == LEASE_STARTING) {
        error_set(ERROR_LOST, "the process for this lease ended without an answer");
        descriptor_fail(lease->descriptor, "clone");
        give_up(table, lease);
    }
    lease_table_release(table, lease);
}

void lease_table_watch(const struct lease *lease, struct pollfd *fds)
{
    fds[0] = (struct pollfd){lease->channel, POLLIN, 0};
    fds[1] = (struct pollfd){lease->worker.pidfd, POLLIN, 0};
}

void lease_table_serve(struct lease_table *table, struct lease *lease, const struct pollfd *fds)
{
    if (fds[0].revents)
        hear_worker(table, lease);
    if (fds[1].revents)
        child_wait(&lease->worker, 0);
}

struct lease *lease_table_find(const struct lease_table *table, const char *id)
{
    struct lease *lease = table->first;

    while (lease && (lease->state != LEASE_LIVE || strcmp(id_of(lease), id) != 0))
        lease = lease->next;
    return lease;
}

/* One that is being restored goes on counting as such until it is done. */
void lease_table_forget(struct lease_table *table, const struct connection *connection)
{
    for (struct lease *lease = table->first; lease; lease = lease->next) {
        if (lease->connection != connection)
            continue;
        lease->connection = NULL;
        if (lease->state == LEASE_QUEUED)
            lease_table_release(table, lease);
    }
}
