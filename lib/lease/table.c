#include "lease/table.h"

#include "api/path.h"
#include "base/text.h"
#include "base/wait.h"
#include "cdp/websocket.h"
#include "clone/control_client.h"
#include "clone/gateway.h"
#include "clone/keeper.h"
#include "descriptor/descriptor.h"
#include "lease/access.h"
#include "lease/waiter.h"

#include <sys/socket.h>

void lease_table_open(struct lease_table *table)
{
    TAILQ_INIT(&table->begun);
}

size_t lease_table_begun(const struct lease_table *table)
{
    return table->count[LEASE_STARTING] + table->count[LEASE_LIVE] + table->count[LEASE_ENDING];
}

static bool is_held(enum lease_state state)
{
    return state == LEASE_STARTING || state == LEASE_LIVE;
}

static void move(struct lease_table *table, struct lease *lease, enum lease_state state)
{
    if (lease->state == LEASE_QUEUED) {
        lease_queue_remove(lease);
        TAILQ_INSERT_TAIL(&table->begun, lease, link);
    }
    lease->peer->held -= is_held(lease->state);
    lease->peer->held += is_held(state);
    table->count[lease->state]--;
    table->count[lease->state = state]++;
}

static void release(struct lease_table *table, struct lease *lease)
{
    shutdown(lease->channel, SHUT_WR);
    move(table, lease, LEASE_ENDING);
}

/* The keeper passes the reason on to its client. */
static void release_for(struct lease_table *table, struct lease *lease, enum ending ending)
{
    if (lease->state != LEASE_ENDING) {
        lease->ending = ending;
        send(lease->channel, ending_name(ending), strlen(ending_name(ending)),
             MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    release(table, lease);
}

/* The one that waits for it, or NULL. */
static struct waiter *take_waiter(struct lease *lease)
{
    if (lease->waiter)
        lease->waiter->lease = NULL;
    return TAKE(lease->waiter);
}

static const char *id_of(const struct lease *lease)
{
    return lease->request.clone.id ?: "";
}

static void note(const struct lease_table *table, const struct lease *lease, const char *event)
{
    AUTO_FREE char *line = xformat("lease %s%sfor %s: %s", id_of(lease), *id_of(lease) ? " " : "",
                                   lease->peer->name, event);
    table->log(line);
}

/* A clone that is being torn down still holds its memory. */
static bool has_room(const struct lease_table *table)
{
    return table->count[LEASE_STARTING] < table->most_restores &&
           lease_table_begun(table) < table->most_leases;
}

static void turn_away(struct lease_table *table, struct waiter *waiter)
{
    table->refused++;
    error_set(ERROR_BUSY, "the server is at its limit and its queue is full; try again");
    waiter_refuse(waiter, 429);
}

static bool make_way(struct lease_table *table, const char *address)
{
    struct lease *surplus = lease_queue_surplus(&table->queue, address);

    if (surplus) {
        turn_away(table, take_waiter(surplus));
        release(table, surplus);
    }
    return surplus;
}

void lease_table_request(struct lease_table *table, struct waiter *waiter, cJSON *descriptor,
                         const struct clone_settings *settings, const char *name,
                         bool has_own_golden)
{
    lease_table_advance(table);
    if (!has_room(table) && table->count[LEASE_QUEUED] >= table->most_queued &&
        !make_way(table, waiter->peer)) {
        turn_away(table, waiter);
        cJSON_Delete(descriptor);
        return;
    }
    struct lease *lease = xalloc(sizeof *lease);
    *lease = (struct lease){LEASE_QUEUED,
                            descriptor,
                            *settings,
                            .name = xstrdup_or_null(name),
                            .asked_at = now_ms(),
                            .waiter = waiter,
                            .has_own_golden = has_own_golden,
                            .worker.pidfd = -1,
                            .channel = -1};
    waiter->lease = lease;
    lease_queue_add(&table->queue, lease, waiter->peer);
    table->count[LEASE_QUEUED]++;
}

void lease_table_delete(struct lease_table *table, struct lease *lease,
                        struct connection *connection)
{
    lease->waiter = &connection->waiter;
    lease->waiter->lease = lease;
    release_for(table, lease, ENDING_DELETED);
}

static void cancel(struct lease_table *table, struct lease *lease)
{
    error_set(ERROR_BUSY, "the server is stopping");
    if (lease->waiter && lease->state != LEASE_ENDING)
        waiter_refuse(take_waiter(lease), 503);
    release_for(table, lease, ENDING_STOPPED);
}

void lease_table_release_all(struct lease_table *table)
{
    struct lease *lease;

    while ((lease = lease_queue_next(&table->queue)))
        cancel(table, lease);
    TAILQ_FOREACH (lease, &table->begun, link)
        cancel(table, lease);
}

/* Fails a lease with the error in its descriptor. A shortage is a 429, so the client may retry. */
static void give_up(struct lease_table *table, struct lease *lease, bool ran_short)
{
    enum error_code code = error_named(json_string(lease->descriptor, "error.code", ""));
    bool asked_wrongly = code == ERROR_GOLDEN || code == ERROR_USAGE || code == ERROR_BLOCKED;
    bool unusable = code == ERROR_GOLDEN && !lease->has_own_golden;

    table->failed += !ran_short;
    table->refused += ran_short;
    note(table, lease, json_string(lease->descriptor, "error.message", ""));
    descriptor_redact(lease->descriptor);
    if (lease->waiter)
        waiter_report_failure(take_waiter(lease),
                              ran_short       ? 429
                              : unusable      ? 503
                              : asked_wrongly ? 400
                                              : 500,
                              lease->descriptor);
    release(table, lease);
}

static bool is_called(const struct lease *lease, const char *name)
{
    return !strcmp(id_of(lease), name) || (lease->name && !strcmp(lease->name, name));
}

static bool name_is_taken(const struct lease_table *table, const char *name)
{
    const struct lease *lease;

    TAILQ_FOREACH (lease, &table->begun, link)
        if (is_held(lease->state) && is_called(lease, name))
            return true;
    return false;
}

static void start(struct lease_table *table, struct lease *lease)
{
    struct job job = {lease->descriptor, &lease->settings, "clone", .output = -1};
    double since = lease->asked_at;

    if (lease->name && name_is_taken(table, lease->name)) {
        error_set(ERROR_INPUT, "another lease has the name \"%s\"", lease->name);
        waiter_refuse(take_waiter(lease), 409);
        release(table, lease);
        return;
    }
    descriptor_time(lease->descriptor, "queue_ms", &since);
    move(table, lease, LEASE_STARTING);
    lease->channel = job_start(&job, keeper_work, true, &lease->worker);
    if (lease->channel < 0) {
        descriptor_fail(lease->descriptor, "clone");
        give_up(table, lease, error_is_shortage());
    }
}

static void note_end(struct lease_table *table, const struct lease *lease)
{
    AUTO_FREE char *event = xformat("ended (%s): %s", ending_name(lease->ending),
                                    lease->last_words ?: ending_message(lease->ending));

    table->ended[lease->ending]++;
    note(table, lease, event);
}

static void free_ended(struct lease_table *table)
{
    for (struct lease *next = TAILQ_FIRST(&table->begun), *lease; (lease = next);) {
        next = TAILQ_NEXT(lease, link);
        if (lease->state != LEASE_ENDING || lease->channel >= 0 || lease->worker.pid)
            continue;
        if (lease->waiter)
            connection_answer(take_waiter(lease)->connection, 204, NULL, "");
        if (*id_of(lease))
            note_end(table, lease);
        TAILQ_REMOVE(&table->begun, lease, link);
        table->count[LEASE_ENDING]--;
        lease_queue_part(lease);
        cJSON_Delete(lease->descriptor);
        request_free(&lease->request);
        buf_free(&lease->said);
        free(lease->name);
        free(lease->last_words);
        free(lease);
    }
}

void lease_table_advance(struct lease_table *table)
{
    for (free_ended(table); table->count[LEASE_QUEUED] && has_room(table); free_ended(table))
        start(table, lease_queue_next(&table->queue));
}

static const char *secret_of(const struct lease *lease)
{
    return strrchr(lease->request.clone.cdp, '/') + 1;
}

bool lease_opens_with(const struct lease *lease, const char *secret)
{
    return lease->settings.terms.keep && secret_equal(secret, secret_of(lease));
}

/* Gives a client's socket to the keeper, which first writes `acceptance` to it. */
static int hand_to_keeper(const struct lease *lease, int client, const char *acceptance,
                          const char *page, bool is_local)
{
    AUTO_CLOSE int keeper =
        control_ask(id_of(lease),
                    json_make("{'ask':'adopt','acceptance':%s,'page':%s,'local':%b}", acceptance,
                              page, is_local),
                    &(struct fds){{client}, 1});
    return MIN(keeper, 0);
}

void lease_connect(const struct lease *lease, struct connection *connection, const char *page)
{
    AUTO_FREE char *acceptance = websocket_acceptance(
        http_request_header(&connection->request, "Sec-WebSocket-Key"), lease->request.clone.proof);

    if (!acceptance)
        error_set(ERROR_INPUT, "this address takes a WebSocket");
    if (!acceptance ||
        hand_to_keeper(lease, connection->fd, acceptance, page, access_is_local(connection)) < 0)
        connection_refuse(connection, acceptance ? 404 : 400);
    else
        connection_move(connection, CONNECTION_OVER);
}

/* fc-http and the keeper each get one end of a WebSocket that needs no handshake. */
static void connect_worker(const struct lease *lease, struct waiter *waiter)
{
    AUTO_CLOSE int client = -1;
    AUTO_CLOSE int server = socket_pair(SOCK_STREAM, &client);

    if (server < 0 || hand_to_keeper(lease, server, "", NULL, false) < 0)
        waiter_refuse(waiter, 503);
    else
        message_send(waiter->socket,
                     json_make("{'status':200,'clone':%j}", json_get(lease->descriptor, "clone")),
                     &(struct fds){{client}, 1});
}

char *lease_table_address(const struct lease_table *table, const struct connection *connection)
{
    const char *host = http_request_header(&connection->request, "Host");
    return table->advertised ? xstrdup(table->advertised) : xformat("ws://%s", host);
}

char *lease_url(const struct lease_table *table, const struct lease *lease,
                const struct connection *connection)
{
    AUTO_FREE char *base = lease_table_address(table, connection);
    return xformat("%s" LEASES "/%s" GATEWAY_BROWSER "/%s", base, id_of(lease), secret_of(lease));
}

static void send_descriptor(const struct lease_table *table, const struct lease *lease,
                            struct connection *connection)
{
    AUTO_FREE char *url = lease_url(table, lease, connection);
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
    struct waiter *waiter = take_waiter(lease);

    kind->count++;
    kind->seconds += ms / 1e3;
    for (size_t i = 0; i < CHECKOUT_BUCKETS; i++)
        kind->within[i] += ms / 1e3 <= bounds[i];
    move(table, lease, LEASE_LIVE);
    if (!waiter)
        release_for(table, lease, ENDING_ABANDONED);
    else if (!waiter->connection)
        connect_worker(lease, waiter);
    else if (lease->settings.terms.keep)
        send_descriptor(table, lease, waiter->connection);
    else
        lease_connect(lease, waiter->connection, NULL);
    note(table, lease, event);
}

static void hear_worker(struct lease_table *table, struct lease *lease)
{
    ssize_t got = buf_read_snug(&lease->said, lease->channel);

    for (cJSON *line; (line = job_take_line(&lease->said));) {
        AUTO_JSON cJSON *spent = line;
        if (cJSON_IsString(line))
            note(table, lease, line->valuestring);
        if (json_get(line, "ended") && !lease->last_words) {
            lease->ending = ending_named(json_string(line, "ended", ""), ENDING_CRASHED);
            lease->last_words = xstrdup(json_string(line, "message", ""));
        }
        if (!line->child || lease->state != LEASE_STARTING)
            continue;
        bool ran_short = cJSON_IsArray(line);
        cJSON_Delete(lease->descriptor);
        lease->descriptor = ran_short ? json_copy(line->child) : TAKE(spent);
        lease->request = request_read(lease->descriptor);
        if (json_get(lease->descriptor, "error"))
            give_up(table, lease, ran_short);
        else
            grant(table, lease);
    }
    if (got > 0 || (got < 0 && errno == EAGAIN))
        return;
    close_fd(&lease->channel);
    if (lease->state == LEASE_STARTING) {
        error_set(ERROR_LOST, "the process for this lease ended without an answer");
        descriptor_fail(lease->descriptor, "clone");
        give_up(table, lease, false);
    }
    release(table, lease);
}

void lease_table_watch(const struct lease_table *table, struct pollfd *fds)
{
    const struct lease *lease;

    TAILQ_FOREACH (lease, &table->begun, link) {
        *fds++ = (struct pollfd){lease->channel, POLLIN, 0};
        *fds++ = (struct pollfd){lease->worker.pidfd, POLLIN, 0};
    }
}

void lease_table_serve(struct lease_table *table, const struct pollfd *fds)
{
    struct lease *lease;

    TAILQ_FOREACH (lease, &table->begun, link) {
        if (fds[0].revents)
            hear_worker(table, lease);
        if (fds[1].revents)
            child_wait(&lease->worker, 0);
        fds += LEASE_FDS;
    }
}

struct lease *lease_table_find(const struct lease_table *table, const char *id)
{
    struct lease *lease = TAILQ_FIRST(&table->begun);

    while (lease && (lease->state != LEASE_LIVE || !is_called(lease, id)))
        lease = TAILQ_NEXT(lease, link);
    return lease;
}

/* A lease that is being restored is released later, so that it still counts against the limit. */
void lease_table_forget(struct lease_table *table, struct waiter *waiter)
{
    struct lease *lease = waiter->lease;

    if (lease && take_waiter(lease) && lease->state == LEASE_QUEUED)
        release(table, lease);
}

void lease_show_version(struct connection *connection, const char *url)
{
    connection_answer_json(
        connection, 200,
        json_make("{'Browser':%s,'webSocketDebuggerUrl':%s}", "fcvm/" FCVM_VERSION, url));
}
