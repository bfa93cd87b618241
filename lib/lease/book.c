#include "lease/book.h"

#include "base/http.h"
#include "base/text.h"
#include "base/wait.h"
#include "cdp/websocket.h"
#include "clone/keeper.h"
#include "descriptor/descriptor.h"

#include <sys/socket.h>

static void move(struct book *book, struct lease *lease, enum lease_state state)
{
    book->count[lease->state]--;
    book->count[lease->state = state]++;
}

static const char *id_of(const struct lease *lease)
{
    return json_string(lease->request, "clone.id", "");
}

static void note(const struct book *book, const struct lease *lease, const char *event)
{
    AUTO_FREE char *line =
        xformat("lease %s%sfor %s: %s", id_of(lease), *id_of(lease) ? " " : "", lease->peer, event);
    book->log(line);
}

/* A clone that is being torn down still holds its memory. */
static bool has_room(const struct book *book)
{
    const size_t *count = book->count;

    return count[LEASE_STARTING] < book->most_restores &&
           count[LEASE_STARTING] + count[LEASE_LIVE] + count[LEASE_ENDING] < book->most_leases;
}

static size_t held_by(const struct book *book, const char *peer, enum lease_state from,
                      enum lease_state to)
{
    size_t held = 0;

    for (const struct lease *each = book->first; each; each = each->next)
        held += each->state >= from && each->state <= to && !strcmp(each->peer, peer);
    return held;
}

static void turn_away(struct book *book, struct visit *visit)
{
    book->refused++;
    error_set("busy", "the server is at its limit and its queue is full; try again");
    visit_refuse(visit, 429);
}

/* So that one address cannot fill the queue against the rest, its newest gives way. */
static bool make_way(struct book *book, const char *peer)
{
    size_t most = held_by(book, peer, LEASE_QUEUED, LEASE_QUEUED) + 2;
    struct lease *chosen = NULL;

    for (struct lease *each = book->first; each; each = each->next) {
        size_t queued =
            each->state == LEASE_QUEUED ? held_by(book, each->peer, LEASE_QUEUED, LEASE_QUEUED) : 0;
        if (queued >= most) {
            most = queued;
            chosen = each;
        }
    }
    if (chosen) {
        turn_away(book, TAKE(chosen->visit));
        book_release(book, chosen);
    }
    return chosen;
}

void book_request(struct book *book, struct visit *visit, cJSON *request, cJSON *options)
{
    book_advance(book);
    if (!has_room(book) && book->count[LEASE_QUEUED] >= book->most_queued &&
        !make_way(book, visit->peer)) {
        turn_away(book, visit);
        cJSON_Delete(request);
        cJSON_Delete(options);
        return;
    }
    struct lease *lease = xalloc(sizeof *lease), **link = &book->first;
    *lease = (struct lease){LEASE_QUEUED,         request,        options,
                            .asked_at = now_ms(), .visit = visit, .worker.pidfd = -1,
                            .channel = -1};
    memcpy(lease->peer, visit->peer, sizeof lease->peer);
    while (*link)
        link = &(*link)->next;
    *link = lease;
    book->count[LEASE_QUEUED]++;
}

void book_release(struct book *book, struct lease *lease)
{
    shutdown(lease->channel, SHUT_WR);
    move(book, lease, LEASE_ENDING);
}

/* With the error that its request has. */
static void give_up(struct book *book, struct lease *lease)
{
    bool asked_wrongly = json_is(lease->request, "error.code", "golden") ||
                         json_is(lease->request, "error.code", "usage");

    book->failed++;
    note(book, lease, json_string(lease->request, "error.message", ""));
    descriptor_redact(lease->request);
    if (lease->visit)
        visit_answer_json(TAKE(lease->visit), asked_wrongly ? 400 : 500, json_copy(lease->request));
    book_release(book, lease);
}

/* The oldest of those whose address holds the fewest. */
static struct lease *next_in_turn(const struct book *book)
{
    struct lease *chosen = NULL;
    size_t fewest = SIZE_MAX;

    for (struct lease *each = book->first; each; each = each->next) {
        size_t held = each->state == LEASE_QUEUED
                          ? held_by(book, each->peer, LEASE_STARTING, LEASE_LIVE)
                          : SIZE_MAX;
        if (held < fewest) {
            fewest = held;
            chosen = each;
        }
    }
    return chosen;
}

static void start(struct book *book, struct lease *lease)
{
    struct stage stage = {.step = "clone", .detached = true, .work = book->work};
    struct job job = {lease->request, lease->options, stage.step};
    double since = lease->asked_at;

    descriptor_time(lease->request, "queue_ms", &since);
    move(book, lease, LEASE_STARTING);
    lease->channel = job_start(&stage, &job, &lease->worker);
    if (lease->channel < 0) {
        descriptor_fail(lease->request, "clone");
        give_up(book, lease);
    }
}

void book_advance(struct book *book)
{
    for (struct lease **link = &book->first, *lease; (lease = *link);) {
        if (lease->state != LEASE_ENDING || lease->channel >= 0 || lease->worker.pid) {
            link = &lease->next;
            continue;
        }
        if (lease->visit)
            visit_answer(lease->visit, 204, NULL, "");
        if (*id_of(lease))
            note(book, lease, "ended");
        *link = lease->next;
        book->count[LEASE_ENDING]--;
        cJSON_Delete(lease->request);
        cJSON_Delete(lease->options);
        buf_free(&lease->said);
        free(lease);
    }
    while (book->count[LEASE_QUEUED] && has_room(book))
        start(book, next_in_turn(book));
}

static const char *secret_of(const struct lease *lease)
{
    return strrchr(json_string(lease->request, "clone.cdp", "/"), '/') + 1;
}

bool lease_opens_with(const struct lease *lease, const char *secret)
{
    return json_true(lease->options, "keep") && secret_equal(secret, secret_of(lease));
}

void lease_connect(const struct lease *lease, struct visit *visit)
{
    AUTO_FREE char *acceptance =
        websocket_acceptance(visit->head, json_string(lease->request, "clone.proof", ""));

    if (!acceptance)
        error_set("input", "this address takes a WebSocket");
    AUTO_CLOSE int keeper =
        acceptance
            ? clone_ask(id_of(lease), json_make("{'ask':'adopt','acceptance':%s}", acceptance),
                        &(struct fds){{visit->fd}, 1})
            : -1;
    if (keeper < 0)
        visit_refuse(visit, acceptance ? 404 : 400);
    else
        close_fd(&visit->fd);
}

char *book_address(const struct book *book, const struct visit *visit)
{
    AUTO_FREE char *host = http_header(visit->head, "Host");
    return book->advertised ? xstrdup(book->advertised) : xformat("ws://%s", host);
}

static void send_descriptor(const struct book *book, const struct lease *lease, struct visit *visit)
{
    AUTO_FREE char *base = book_address(book, visit);
    AUTO_FREE char *url = xformat("%s/leases/%s/%s", base, id_of(lease), secret_of(lease));
    cJSON *descriptor = json_copy(lease->request);

    descriptor_redact(descriptor);
    json_set_string(json_get(descriptor, "clone"), "cdp", url);
    json_remove(json_get(descriptor, "clone"), "devtools");
    visit_answer_json(visit, 201, descriptor);
}

static void grant(struct book *book, struct lease *lease)
{
    static const double bounds[CHECKOUT_BUCKETS] = CHECKOUT_BOUNDS;
    const char *start = json_string(lease->request, "clone.start", "");
    struct checkouts *kind = strcmp(start, "prepared") ? &book->cold : &book->prepared;
    double ms = now_ms() - lease->asked_at;
    AUTO_FREE char *event = xformat("%s, in %.1f ms", start, ms);
    struct visit *visit = TAKE(lease->visit);

    kind->count++;
    kind->seconds += ms / 1e3;
    for (size_t i = 0; i < CHECKOUT_BUCKETS; i++)
        kind->within[i] += ms / 1e3 <= bounds[i];
    move(book, lease, LEASE_LIVE);
    if (!visit)
        book_release(book, lease);
    else if (json_true(lease->options, "keep"))
        send_descriptor(book, lease, visit);
    else
        lease_connect(lease, visit);
    note(book, lease, event);
}

static void hear_worker(struct book *book, struct lease *lease)
{
    ssize_t got = buf_read(&lease->said, lease->channel);

    for (cJSON *line; (line = job_take_line(&lease->said));) {
        AUTO_JSON cJSON *spent = line;
        if (cJSON_IsString(line))
            note(book, lease, line->valuestring);
        if (!cJSON_IsObject(line) || lease->state != LEASE_STARTING)
            continue;
        spent = lease->request;
        lease->request = line;
        if (json_get(line, "error"))
            give_up(book, lease);
        else
            grant(book, lease);
    }
    if (got > 0 || (got < 0 && errno == EAGAIN))
        return;
    close_fd(&lease->channel);
    if (lease->state == LEASE_STARTING) {
        error_set("lost", "the process for this lease ended without an answer");
        descriptor_fail(lease->request, "clone");
        give_up(book, lease);
    }
    book_release(book, lease);
}

void book_watch(const struct lease *lease, struct pollfd *fds)
{
    fds[0] = (struct pollfd){lease->channel, POLLIN, 0};
    fds[1] = (struct pollfd){lease->worker.pidfd, POLLIN, 0};
}

void book_serve(struct book *book, struct lease *lease, const struct pollfd *fds)
{
    if (fds[0].revents)
        hear_worker(book, lease);
    if (fds[1].revents)
        child_wait(&lease->worker, 0);
}

struct lease *book_find(const struct book *book, const char *id)
{
    struct lease *lease = book->first;

    while (lease && (lease->state != LEASE_LIVE || strcmp(id_of(lease), id) != 0))
        lease = lease->next;
    return lease;
}

/* One that is being restored goes on counting as such until it is done. */
void book_forget(struct book *book, const struct visit *visit)
{
    for (struct lease *lease = book->first; lease; lease = lease->next) {
        if (lease->visit != visit)
            continue;
        lease->visit = NULL;
        if (lease->state == LEASE_QUEUED)
            book_release(book, lease);
    }
}
