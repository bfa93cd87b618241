#include "lease/http_workers.h"

#include "api/client.h"
#include "base/child.h"
#include "base/message.h"
#include "base/wait.h"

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
    enum route route;
    size_t bytes;
    struct waiter waiter;
    bool has_spoken; /* its socket is watched until then, and its end afterwards */
};

int http_workers_open(struct http_workers *workers, size_t most)
{
    *workers = (struct http_workers){epoll_create1(EPOLL_CLOEXEC), most};
    return workers->events < 0 ? fail_errno("cannot wait for processes") : 0;
}

static int write_order(struct connection *connection, enum route route, cJSON *order)
{
    const struct http_request *request = &connection->request;
    AUTO_JSON cJSON *more =
        json_make("{'route':%d,'method':%s,'path':%s,'query':%j,'length':%f,'continue':%b}",
                  (int)route, request->method, connection->path, connection->query,
                  (double)request->body_length, http_request_awaits_continue(request));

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

static int launch(struct http_worker *worker, struct connection *connection, cJSON *order)
{
    AUTO_FREE char *program = find_sibling("fc-http");
    AUTO_CLOSE int file = program ? write_order(connection, worker->route, order) : -1;
    AUTO_CLOSE int theirs = file < 0 ? -1 : socket_pair(SOCK_SEQPACKET, &worker->waiter.socket);

    if (theirs < 0)
        return -1;
    return child_start(
        &worker->process,
        &(struct child_plan){.argv = (char *[]){program, NULL},
                             .fds = (int[]){file, -1, STDERR_FILENO, connection->fd, theirs},
                             .fd_count = SERVER_FD + 1,
                             .prepare = leave_group});
}

void http_workers_start(struct http_workers *workers, struct connection *connection,
                        enum route route, cJSON *order)
{
    AUTO_JSON cJSON *own = order;
    size_t length = connection->request.body_length;
    bool is_held = route != ROUTE_FILES && length > SMALL_BODY && length <= CLIENT_JSON_MAX;
    AUTO_FREE struct http_worker *worker = xalloc(sizeof *worker);

    *worker =
        (struct http_worker){.route = route, .bytes = is_held ? length : 0, .waiter.socket = -1};
    memcpy(worker->waiter.peer, connection->waiter.peer, sizeof connection->waiter.peer);
    json_merge(order, workers->standing_order);
    bool full = workers->count >= workers->most || workers->bytes + 2 * worker->bytes > BODIES_MAX;
    int result = full
                     ? fail(ERROR_BUSY, "the server has as many requests as it can hold; try again")
                     : launch(worker, connection, own);
    if (result == 0 && epoll_ctl(workers->events, EPOLL_CTL_ADD, worker->waiter.socket,
                                 &(struct epoll_event){EPOLLIN, {worker}}) < 0) {
        result = fail_errno("cannot watch a process");
        child_kill(&worker->process);
    }
    if (result < 0) {
        close_fd(&worker->waiter.socket);
        workers->ended[route][OUTCOME_REFUSED]++;
        connection_refuse(connection, full || error_is_shortage() ? 429 : 500);
        return;
    }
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
    workers->ended[worker->route][named ? WEXITSTATUS(status) : OUTCOME_FAILED]++;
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
        if (worker->has_spoken) {
            reap(workers, worker, table);
            continue;
        }
        AUTO_JSON cJSON *asked = message_receive(worker->waiter.socket, NULL, 0);
        worker->has_spoken = true;
        epoll_ctl(workers->events, EPOLL_CTL_DEL, worker->waiter.socket, NULL);
        if (epoll_ctl(workers->events, EPOLL_CTL_ADD, worker->process.pidfd, &ready[i]) < 0)
            reap(workers, worker, table);
        else if (asked)
            ask(context, &worker->waiter, json_string(asked, "golden", NULL));
    }
}
