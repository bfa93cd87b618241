#include "lease/http_workers.h"

#include "api/client.h"
#include "base/child.h"
#include "base/message.h"
#include "base/wait.h"
#include "lease/http_log.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>

/*
 * Large bodies that arrive slowly must not keep smaller ones out. So each has to leave as much room
 * as it takes, and the smallest are not counted.
 */
enum { SMALL_BODY = MIB, BODIES_MAX = 640 * MIB, EVENTS_A_TURN = 32 };

struct http_worker {
    struct child process;
    struct http_record record;
    size_t bytes;
    struct waiter waiter;
    bool is_silent; /* its socket is watched until that closes, and its end afterwards */
};

int http_workers_open(struct http_workers *workers)
{
    workers->events = epoll_create1(EPOLL_CLOEXEC);
    return workers->events < 0 ? fail_errno("cannot wait for processes") : 0;
}

static int write_order(struct connection *connection, const struct http_record *record,
                       cJSON *order)
{
    const struct http_request *request = &connection->request;
    AUTO_JSON cJSON *more = json_make(
        "{'route':%d,'method':%s,'path':%s,'query':%j,'length':%f,'continue':%b,'since':%f,"
        "'owner':%s}",
        (int)record->route, request->method, connection->path, connection->query,
        (double)request->body_length, http_request_awaits_continue(request), record->since,
        connection->waiter.account->grant.name);

    if (record->id)
        json_set_string(more, "id", record->id);
    json_remove(json_get(more, "query"), "token");
    json_merge(order, more);
    AUTO_CLOSE int file = json_to_file(order);
    if (file < 0 || lseek(file, 0, SEEK_END) < 0 ||
        write_all(file, connection->in.data, connection->in.length, NO_DEADLINE) < 0)
        return -1;
    return take_fd(&file);
}

/* Signals from a terminal are for the server, which drains. */
static int leave_group(void *unused)
{
    (void)unused;
    return setpgid(0, 0) < 0 ? fail_errno("cannot start a process group") : 0;
}

static int launch(struct http_worker *worker, struct connection *connection, cJSON *order,
                  int block_list)
{
    AUTO_FREE char *program = find_sibling("fc-http");
    AUTO_CLOSE int file = program ? write_order(connection, &worker->record, order) : -1;
    AUTO_CLOSE int theirs = file < 0 ? -1 : socket_pair(SOCK_SEQPACKET, &worker->waiter.socket);

    if (theirs < 0)
        return -1;
    return child_start(
        &worker->process,
        &(struct child_plan){
            .argv = (char *[]){program, NULL},
            .fds = (int[]){file, -1, STDERR_FILENO, connection->fd, theirs, block_list},
            .fd_count = (block_list < 0 ? SERVER_FD : BLOCK_LIST_FD) + 1,
            .prepare = leave_group});
}

static void refuse(const struct http_workers *workers, struct connection *connection,
                   struct http_record *record, int status)
{
    json_set_number(record->facts, "status", status);
    json_set_string(record->facts, "error", error_name(error_code()));
    if (record->id)
        connection->more_headers = xformat("X-Request-Id: %s\r\nServer-Timing: total;dur=%.1f\r\n",
                                           record->id, now_ms() - record->since);
    connection_refuse(connection, status);
    http_record_end(record, &connection->waiter, OUTCOME_REFUSED, workers->log);
}

void http_workers_refuse(const struct http_workers *workers, struct connection *connection,
                         enum route route, int status)
{
    struct http_record record = http_record_begin(route);
    refuse(workers, connection, &record, status);
}

/* The last eighth of the places is kept for accounts that have less than an equal share. */
static bool is_full_for(const struct http_workers *workers, const struct account *account)
{
    size_t share = MAX(workers->most / (workers->accounts->names + 1), 1);

    return workers->count >= workers->most ||
           (workers->count >= workers->most - workers->most / 8 &&
            account->figures.requests >= share);
}

void http_workers_start(struct http_workers *workers, struct connection *connection,
                        enum route route, cJSON *order)
{
    AUTO_JSON cJSON *own = order;
    struct account *account = connection->waiter.account;
    size_t length = connection->request.body_length;
    bool is_held = route != ROUTE_FILES && length > SMALL_BODY && length <= CLIENT_JSON_MAX;
    AUTO_FREE struct http_worker *worker = xalloc(sizeof *worker);

    *worker = (struct http_worker){.record = http_record_begin(route),
                                   .bytes = is_held ? length : 0,
                                   .waiter = {.account = account, .socket = -1}};
    memcpy(worker->waiter.peer, connection->waiter.peer, sizeof connection->waiter.peer);
    json_merge(order, workers->standing_order);
    bool full = is_full_for(workers, account) || workers->bytes + 2 * worker->bytes > BODIES_MAX;
    int result = full
                     ? fail(ERROR_BUSY, "the server has as many requests as it can hold; try again")
                     : launch(worker, connection, own, workers->block_list);
    if (result == 0 && epoll_ctl(workers->events, EPOLL_CTL_ADD, worker->waiter.socket,
                                 &(struct epoll_event){EPOLLIN, {worker}}) < 0) {
        result = fail_errno("cannot watch a process");
        child_kill(&worker->process);
    }
    if (result < 0) {
        close_fd(&worker->waiter.socket);
        refuse(workers, connection, &worker->record, full || error_is_shortage() ? 429 : 500);
        return;
    }
    account->figures.requests++;
    workers->count++;
    workers->bytes += TAKE(worker)->bytes;
    connection_move(connection, CONNECTION_OVER);
}

static void reap(struct http_workers *workers, struct http_worker *worker,
                 struct lease_table *table)
{
    epoll_ctl(workers->events, EPOLL_CTL_DEL, worker->process.pidfd, NULL);
    child_wait(&worker->process, 0);
    int status = worker->process.status;
    bool named = WIFEXITED(status) && WEXITSTATUS(status) < OUTCOMES;
    http_record_end(&worker->record, &worker->waiter, named ? WEXITSTATUS(status) : OUTCOME_FAILED,
                    workers->log);
    worker->waiter.account->figures.requests--;
    workers->bytes -= worker->bytes;
    workers->count--;
    lease_table_forget(table, &worker->waiter);
    close_fd(&worker->waiter.socket);
    free(worker);
}

void http_workers_serve(struct http_workers *workers, struct lease_table *table, lease_asker *ask,
                        void *context)
{
    struct epoll_event ready[EVENTS_A_TURN];
    int count = epoll_wait(workers->events, ready, COUNT(ready), 0);

    for (int i = 0; i < count; i++) {
        struct http_worker *worker = ready[i].data.ptr;
        if (worker->is_silent) {
            reap(workers, worker, table);
            continue;
        }
        AUTO_JSON cJSON *said = message_receive(worker->waiter.socket, NULL, 0);
        json_merge(worker->record.facts, json_get(said, "facts"));
        if (json_is(said, "ask", "clone"))
            ask(context, &worker->waiter, json_string(said, "golden", NULL));
        if (said)
            continue;
        worker->is_silent = true;
        epoll_ctl(workers->events, EPOLL_CTL_DEL, worker->waiter.socket, NULL);
        if (epoll_ctl(workers->events, EPOLL_CTL_ADD, worker->process.pidfd, &ready[i]) < 0)
            reap(workers, worker, table);
    }
}
