#include "lease/table.h"

#include "base/wait.h"
#include "clone/keeper.h"
#include "descriptor/descriptor.h"
#include "job/job.h"
#include "lease/share.h"
#include "lease/waiter.h"

#include <sys/socket.h>

void lease_table_open(struct lease_table *table)
{
    TAILQ_INIT(&table->queued);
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

/* `change` is 1 as a lease enters its state, and -1 as it leaves. */
static void tally(struct lease_table *table, const struct lease *lease, int change)
{
    table->count[lease->state] += change;
    lease->account->figures.leases[lease->state] += change;
    if (is_held(lease->state))
        lease->peer->held += change;
    if (lease->settings.terms.keep && lease->state != LEASE_ENDING)
        lease->account->kept += change;
}

/* Returns a queued copy of `model`. */
static struct lease *add(struct lease_table *table, const struct lease *model, const char *address)
{
    struct lease *lease = xalloc(sizeof *lease);

    *lease = *model;
    lease->state = LEASE_QUEUED;
    lease->worker = (struct child){.pidfd = -1};
    lease_queue_add(&table->queue, lease, address);
    TAILQ_INSERT_TAIL(&table->queued, lease, link);
    tally(table, lease, 1);
    return lease;
}

static void move(struct lease_table *table, struct lease *lease, enum lease_state state)
{
    if (lease->state == LEASE_QUEUED) {
        lease_queue_remove(lease);
        TAILQ_REMOVE(&table->queued, lease, link);
        TAILQ_INSERT_TAIL(&table->begun, lease, link);
    }
    tally(table, lease, -1);
    lease->state = state;
    tally(table, lease, 1);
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

/* A guest chooses the names of its downloads, and must not be able to add a line. */
static void note(const struct lease_table *table, const struct lease *lease, const char *event)
{
    const char *id = lease_id(lease), *owner = lease->account->grant.name;
    AUTO_FREE char *line = xformat("lease %s%sfor %s%s%s: %s", id, *id ? " " : "", owner ?: "",
                                   owner ? " at " : "", lease->peer->name, event);

    for (char *at = line; (at = strchr(at, '\n'));)
        *at = ' ';
    table->log(line);
}

/* A capture has a line of its own, in http_log.c, so only its clone's troubles are logged here. */
static void note_routine(const struct lease_table *table, const struct lease *lease,
                         const char *event)
{
    if (!lease->settings.terms.for_shot)
        note(table, lease, event);
}

/* A clone that is being torn down still holds its memory. */
static bool has_room(const struct lease_table *table)
{
    return table->count[LEASE_STARTING] < table->most_restores &&
           lease_table_begun(table) < table->most_leases;
}

static void turn_away(struct waiter *waiter)
{
    const struct account *account = waiter->account;

    waiter->account->figures.refused++;
    if (account_is_filled_by(account, account->kept))
        error_set(ERROR_BUSY, "this token's limit on leases is %d; end one, or try again",
                  account->grant.most_leases);
    else
        error_set(ERROR_BUSY, "the server is at its limit and its queue is full; try again");
    waiter_refuse(waiter, 429);
}

/* It is no use to wait behind an account's own kept leases, which only it can end. */
static bool make_way(struct lease_table *table, const struct waiter *waiter)
{
    const struct account *account = waiter->account;
    bool must_wait = !has_room(table) || account_is_filled_by(account, account_held(account));

    if (account_is_filled_by(account, account->kept))
        return false;
    if (!must_wait || table->count[LEASE_QUEUED] < table->most_queued)
        return true;
    struct lease *surplus = lease_queue_surplus(&table->queue, waiter);
    if (surplus) {
        turn_away(take_waiter(surplus));
        release(table, surplus);
    }
    return surplus;
}

void lease_table_request(struct lease_table *table, struct waiter *waiter, cJSON *descriptor,
                         const struct clone_settings *settings, const char *name,
                         bool has_own_golden)
{
    const char *owner = waiter->account->grant.name;

    lease_table_advance(table);
    if (!make_way(table, waiter)) {
        turn_away(waiter);
        cJSON_Delete(descriptor);
        return;
    }
    json_set(descriptor, "lease", json_make("{'name':%s,'owner':%s}", name, owner));
    waiter->lease = add(table,
                        &(struct lease){.descriptor = descriptor,
                                        .settings = *settings,
                                        .account = waiter->account,
                                        .name = xstrdup_or_null(name),
                                        .asked_at = now_ms(),
                                        .waiter = waiter,
                                        .has_own_golden = has_own_golden,
                                        .channel = -1},
                        waiter->peer);
}

void lease_table_delete(struct lease_table *table, struct lease *lease,
                        struct connection *connection)
{
    lease->waiter = &connection->waiter;
    lease->waiter->lease = lease;
    release_for(table, lease, ENDING_DELETED);
}

static void cancel(struct lease_table *table, struct lease *lease, bool only_withdrawn)
{
    if (only_withdrawn && !account_is_withdrawn(lease->account))
        return;
    if (only_withdrawn)
        error_set(ERROR_DENIED, "this token has been withdrawn");
    else
        error_set(ERROR_BUSY, "the server is stopping");
    if (lease->waiter && lease->state != LEASE_ENDING)
        waiter_refuse(take_waiter(lease), only_withdrawn ? 401 : 503);
    release_for(table, lease, only_withdrawn ? ENDING_WITHDRAWN : ENDING_STOPPED);
}

static void cancel_many(struct lease_table *table, bool only_withdrawn)
{
    struct lease *lease;

    TAILQ_FOREACH (lease, &table->begun, link)
        cancel(table, lease, only_withdrawn);
    for (struct lease *next = TAILQ_FIRST(&table->queued); (lease = next);) {
        next = TAILQ_NEXT(lease, link);
        cancel(table, lease, only_withdrawn);
    }
}

void lease_table_release_all(struct lease_table *table)
{
    cancel_many(table, false);
}

void lease_table_release_withdrawn(struct lease_table *table)
{
    cancel_many(table, true);
}

/* Fails a lease with the error in its descriptor. A shortage is a 429, so the client may retry. */
static void give_up(struct lease_table *table, struct lease *lease, bool ran_short)
{
    enum error_code code = error_named(json_string(lease->descriptor, "error.code", ""));
    bool asked_wrongly = code == ERROR_GOLDEN || code == ERROR_USAGE || code == ERROR_BLOCKED;
    bool unusable = code == ERROR_GOLDEN && !lease->has_own_golden;

    lease->account->figures.failed += !ran_short;
    lease->account->figures.refused += ran_short;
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

static bool name_is_taken(const struct lease_table *table, const struct lease *wanting)
{
    const struct lease *lease;

    TAILQ_FOREACH (lease, &table->begun, link)
        if (is_held(lease->state) && lease_is_called(lease, wanting->account, wanting->name))
            return true;
    return false;
}

static void start(struct lease_table *table, struct lease *lease)
{
    struct clone_settings settings = lease->settings;
    AUTO_FREE char *share = share_of_owner(settings.terms.share, lease->account->grant.name);
    struct job job = {lease->descriptor, &settings, "clone", .output = -1};
    double since = lease->asked_at;

    if (lease->name && name_is_taken(table, lease)) {
        error_set(ERROR_INPUT, "another lease has the name \"%s\"", lease->name);
        waiter_refuse(take_waiter(lease), 409);
        release(table, lease);
        return;
    }
    settings.terms.share = share;
    descriptor_time(lease->descriptor, "queue_ms", &since);
    move(table, lease, LEASE_STARTING);
    lease->channel = job_start(&job, keeper_work, true, &lease->worker);
    if (lease->channel < 0) {
        descriptor_fail(lease->descriptor, "clone");
        give_up(table, lease, error_is_shortage());
    }
}

static void note_end(const struct lease_table *table, const struct lease *lease)
{
    AUTO_FREE char *event = xformat("ended (%s): %s", ending_name(lease->ending),
                                    lease->last_words ?: ending_message(lease->ending));

    lease->account->figures.ended[lease->ending]++;
    if (lease->ending == ENDING_CRASHED)
        note(table, lease, event);
    else
        note_routine(table, lease, event);
}

void lease_table_drop(struct lease_table *table, struct lease *lease)
{
    TAILQ_REMOVE(&table->begun, lease, link);
    tally(table, lease, -1);
    lease_queue_part(lease);
    close_fd(&lease->channel);
    close_fd(&lease->worker.pidfd);
    cJSON_Delete(lease->descriptor);
    request_free(&lease->request);
    buf_free(&lease->said);
    free(lease->name);
    free(lease->last_words);
    free(lease);
}

static void free_ended(struct lease_table *table)
{
    for (struct lease *next = TAILQ_FIRST(&table->begun), *lease; (lease = next);) {
        next = TAILQ_NEXT(lease, link);
        if (lease->state != LEASE_ENDING || lease->channel >= 0 || lease->worker.pid)
            continue;
        if (lease->waiter)
            connection_answer(take_waiter(lease)->connection, 204, NULL, "");
        if (*lease_id(lease))
            note_end(table, lease);
        lease_table_drop(table, lease);
    }
}

void lease_table_advance(struct lease_table *table)
{
    struct lease *next;

    for (free_ended(table); has_room(table) && (next = lease_queue_next(&table->queue));
         free_ended(table))
        start(table, next);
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
    connection_answer_json(connection, 201, lease_descriptor(lease, base));
}

static void grant(struct lease_table *table, struct lease *lease)
{
    const char *start = json_string(lease->descriptor, "clone.start", "");
    struct figures *figures = &lease->account->figures;
    double ms = now_ms() - lease->asked_at;
    AUTO_FREE char *event = xformat("%s, in %.1f ms", start, ms);
    struct waiter *waiter = take_waiter(lease);

    histogram_add(lease->request.clone.prepared ? &figures->prepared : &figures->cold,
                  checkout_bounds, ms);
    move(table, lease, LEASE_LIVE);
    if (!waiter)
        release_for(table, lease, ENDING_ABANDONED);
    else if (!waiter->connection)
        lease_connect_worker(lease, waiter);
    else if (lease->settings.terms.keep)
        send_descriptor(table, lease, waiter->connection);
    else
        lease_connect(lease, waiter->connection, NULL);
    note_routine(table, lease, event);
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

struct lease *lease_table_find(const struct lease_table *table, const struct account *caller,
                               const char *word)
{
    struct lease *lease = TAILQ_FIRST(&table->begun);

    while (lease && (lease->state != LEASE_LIVE || !lease_is_called(lease, caller, word)))
        lease = TAILQ_NEXT(lease, link);
    return lease;
}

struct lease *lease_table_unlock(const struct lease_table *table, const char *word,
                                 lease_lock *lock, const char *secret)
{
    struct lease *lease = TAILQ_FIRST(&table->begun);

    while (lease && (lease->state != LEASE_LIVE || !lease_is_called(lease, lease->account, word) ||
                     !lock(lease, secret)))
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

void lease_table_adopt(struct lease_table *table, const struct lease *live, const char *address)
{
    struct lease *lease = add(table, live, address);

    lease->request = request_read(lease->descriptor);
    move(table, lease, LEASE_LIVE);
}
