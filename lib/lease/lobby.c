#include "lease/lobby.h"

#include "base/wait.h"

#include <stdio.h>
#include <sys/epoll.h>

enum { STRANGERS_MAX = 1024, FAIR_CHANCE_MS = 2000, SHORTAGE_MS = 100, EVENTS_A_TURN = 32 };

int lobby_open(struct lobby *lobby, size_t most)
{
    *lobby = (struct lobby){epoll_create1(EPOLL_CLOEXEC), most};
    TAILQ_INIT(&lobby->timed);
    TAILQ_INIT(&lobby->over);
    return lobby->events < 0 ? fail_errno("cannot wait for connections") : 0;
}

static int watch(struct connection *connection, int change)
{
    uint32_t events = connection->state == CONNECTION_WAITING ? EPOLLRDHUP
                      : connection->out.length                ? EPOLLOUT
                                                              : EPOLLIN;

    return epoll_ctl(connection->lobby->events, change, connection->fd,
                     &(struct epoll_event){events, {connection}});
}

static bool is_stranger(const struct connection *connection)
{
    return !connection->attended &&
           (connection->state == CONNECTION_READING || connection->state == CONNECTION_ANSWERED);
}

static void start_clock(struct connection *connection)
{
    connection->since = now_ms();
    TAILQ_INSERT_TAIL(&connection->lobby->timed, connection, link);
    connection->lobby->strangers++;
}

void lobby_move(struct connection *connection, enum connection_state state)
{
    struct lobby *lobby = connection->lobby;
    bool changes = state != connection->state;

    if (connection->state == CONNECTION_OVER)
        return;
    if (changes && is_stranger(connection)) {
        TAILQ_REMOVE(&lobby->timed, connection, link);
        lobby->strangers--;
    }
    connection->state = state;
    if (changes && is_stranger(connection))
        start_clock(connection);
    /* Closing alone would not end the watch on a socket that a keeper has been given. */
    watch(connection, state == CONNECTION_OVER ? EPOLL_CTL_DEL : EPOLL_CTL_MOD);
    if (state != CONNECTION_OVER)
        return;
    close_fd(&connection->fd);
    TAILQ_INSERT_TAIL(&lobby->over, connection, link);
    lobby->count--;
}

static bool is_full(const struct lobby *lobby)
{
    return lobby->count >= lobby->most || lobby->strangers >= STRANGERS_MAX;
}

bool lobby_has_room(const struct lobby *lobby, double *wake)
{
    const struct connection *oldest = TAILQ_FIRST(&lobby->timed);
    double at = !is_full(lobby) ? 0 : oldest ? oldest->since + FAIR_CHANCE_MS : NO_DEADLINE;

    at = MAX(at, lobby->resume_at);
    if (now_ms() >= at)
        return true;
    *wake = MIN(*wake, at);
    return false;
}

static void show_out(struct connection *connection)
{
    error_set(ERROR_TIMEOUT, "the request did not arrive in time");
    if (connection->state == CONNECTION_READING)
        connection_refuse(connection, 408);
    lobby_move(connection, CONNECTION_OVER);
}

void lobby_admit(struct lobby *lobby, int listener, connection_handler *route, void *context)
{
    for (int i = 0; i < EVENTS_A_TURN && lobby_has_room(lobby, &(double){0}); i++) {
        struct connection *connection = connection_accept(listener);

        if (!connection && errno != EAGAIN && error_is_shortage())
            lobby->resume_at = now_ms() + SHORTAGE_MS;
        if (!connection)
            return;
        if (is_full(lobby))
            show_out(TAILQ_FIRST(&lobby->timed));
        connection->lobby = lobby;
        lobby->count++;
        start_clock(connection);
        if (watch(connection, EPOLL_CTL_ADD) < 0) {
            error_set(ERROR_BUSY, "the server can watch no more connections; try again");
            connection_refuse(connection, 429);
            lobby_move(connection, CONNECTION_OVER);
        } else if (connection_serve(connection)) {
            route(context, connection);
        }
    }
}

void lobby_adopt(struct lobby *lobby, int fd, const char *peer)
{
    struct connection *connection = xalloc(sizeof *connection);

    *connection = (struct connection){fd, CONNECTION_READING, .attended = true, .lobby = lobby};
    snprintf(connection->peer, sizeof connection->peer, "%s", peer);
    lobby->count++;
    if (watch(connection, EPOLL_CTL_ADD) < 0)
        lobby_move(connection, CONNECTION_OVER);
}

void lobby_serve(struct lobby *lobby, connection_handler *route, void *context)
{
    struct epoll_event ready[EVENTS_A_TURN];
    int count = epoll_wait(lobby->events, ready, COUNT(ready), 0);

    for (int i = 0; i < count; i++) {
        struct connection *connection = ready[i].data.ptr;
        if (connection->state != CONNECTION_OVER && connection_serve(connection))
            route(context, connection);
    }
}

static double deadline_of(const struct connection *stranger)
{
    return stranger ? stranger->since + CONNECTION_SECONDS * 1e3 : NO_DEADLINE;
}

double lobby_review(struct lobby *lobby, connection_handler *forget, void *context)
{
    while (now_ms() >= deadline_of(TAILQ_FIRST(&lobby->timed)))
        show_out(TAILQ_FIRST(&lobby->timed));
    for (struct connection *next = TAILQ_FIRST(&lobby->over), *connection; (connection = next);) {
        forget(context, connection);
        next = TAILQ_NEXT(connection, link);
        connection_free(connection);
    }
    TAILQ_INIT(&lobby->over);
    return deadline_of(TAILQ_FIRST(&lobby->timed));
}
