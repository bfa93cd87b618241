#include "lease/attendants.h"

#include "api/client.h"
#include "base/child.h"
#include "base/message.h"
#include "base/wait.h"
#include "lease/lobby.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>

/*
 * Large bodies that arrive slowly must not keep smaller ones out. So each has to leave as much room
 * as it takes, and the smallest are not counted.
 */
enum { SMALL_BODY = MIB, BODIES_MAX = 640 * MIB, EVENTS_A_TURN = 32 };

struct attendant {
    struct child process;
    enum route route;
    size_t bytes;
};

int attendants_open(struct attendants *attendants, size_t most)
{
    *attendants = (struct attendants){epoll_create1(EPOLL_CLOEXEC), most};
    return attendants->events < 0 ? fail_errno("cannot wait for processes") : 0;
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

static int launch(struct attendant *attendant, struct connection *connection, cJSON *order,
                  int *ours)
{
    AUTO_FREE char *program = find_sibling("fc-http");
    AUTO_CLOSE int file = program ? write_order(connection, attendant->route, order) : -1;
    AUTO_CLOSE int theirs = file < 0 ? -1 : socket_pair(SOCK_STREAM, ours);

    if (theirs < 0)
        return -1;
    set_nonblocking(theirs);
    set_nonblocking(*ours);
    return child_start(
        &attendant->process,
        &(struct child_plan){.argv = (char *[]){program, NULL},
                             .fds = (int[]){file, -1, STDERR_FILENO, connection->fd, theirs},
                             .fd_count = SERVER_FD + 1,
                             .prepare = leave_group});
}

void attendants_start(struct attendants *attendants, struct connection *connection,
                      enum route route, cJSON *order)
{
    AUTO_JSON cJSON *own = order;
    size_t length = connection->request.body_length;
    bool is_held = route != ROUTE_FILES && length > SMALL_BODY && length <= CLIENT_JSON_MAX;
    AUTO_FREE struct attendant *attendant = xalloc(sizeof *attendant);
    AUTO_CLOSE int ours = -1;

    *attendant = (struct attendant){.route = route, .bytes = is_held ? length : 0};
    bool full = attendants->count >= attendants->most ||
                attendants->bytes + 2 * attendant->bytes > BODIES_MAX;
    int result = full
                     ? fail(ERROR_BUSY, "the server has as many requests as it can hold; try again")
                     : launch(attendant, connection, own, &ours);
    if (result == 0 && epoll_ctl(attendants->events, EPOLL_CTL_ADD, attendant->process.pidfd,
                                 &(struct epoll_event){EPOLLIN, {attendant}}) < 0) {
        result = fail_errno("cannot watch a process");
        child_kill(&attendant->process);
    }
    if (result < 0) {
        attendants->ended[route][OUTCOME_REFUSED]++;
        connection_refuse(connection, full || error_is_shortage() ? 429 : 500);
        return;
    }
    attendants->count++;
    attendants->bytes += TAKE(attendant)->bytes;
    lobby_move(connection, CONNECTION_OVER);
    if (route < ROUTE_EXEC)
        lobby_adopt(connection->lobby, take_fd(&ours), connection->peer);
}

void attendants_reap(struct attendants *attendants)
{
    struct epoll_event ready[EVENTS_A_TURN];
    int count = epoll_wait(attendants->events, ready, COUNT(ready), 0);

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct attendant *attendant = ready[i].data.ptr;
        epoll_ctl(attendants->events, EPOLL_CTL_DEL, attendant->process.pidfd, NULL);
        child_wait(&attendant->process, 0);
        int status = attendant->process.status;
        bool named = WIFEXITED(status) && WEXITSTATUS(status) < OUTCOMES;
        attendants->ended[attendant->route][named ? WEXITSTATUS(status) : OUTCOME_FAILED]++;
        attendants->bytes -= attendant->bytes;
        attendants->count--;
    }
}
