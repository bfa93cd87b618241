#include "lease/admission.h"

#include "base/tcp.h"
#include "base/wait.h"

#include <stdio.h>
#include <sys/epoll.h>

enum { STRANGERS_MAX = 1024, FAIR_CHANCE_MS = 2000, SHORTAGE_MS = 100, EVENTS_A_TURN = 32 };

int admission_open(struct connections *all, size_t most)
{
    *all = (struct connections){epoll_create1(EPOLL_CLOEXEC), most};
    TAILQ_INIT(&all->timed);
    TAILQ_INIT(&all->over);
    return all->events < 0 ? fail_errno("cannot wait for connections") : 0;
}

static bool is_full(const struct connections *all)
{
    return all->count >= all->most || all->strangers >= STRANGERS_MAX;
}

bool admission_has_room(const struct connections *all, double *wake)
{
    const struct connection *oldest = TAILQ_FIRST(&all->timed);
    double at = !is_full(all) ? 0 : oldest ? oldest->since + FAIR_CHANCE_MS : NO_DEADLINE;

    at = MAX(at, all->resume_at);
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
    connection_move(connection, CONNECTION_OVER);
}

static bool join(struct connections *all, struct connection *connection)
{
    if (connection_join(connection, all) == 0)
        return true;
    error_set(ERROR_BUSY, "the server can watch no more connections; try again");
    connection_refuse(connection, 429);
    connection_move(connection, CONNECTION_OVER);
    return false;
}

void admission_accept(struct connections *all, int listener, connection_handler *route,
                      void *context)
{
    for (int i = 0; i < EVENTS_A_TURN && admission_has_room(all, &(double){0}); i++) {
        int fd = tcp_accept(listener);

        if (fd < 0 && errno != EAGAIN && error_is_shortage())
            all->resume_at = now_ms() + SHORTAGE_MS;
        if (fd < 0)
            return;
        if (is_full(all))
            show_out(TAILQ_FIRST(&all->timed));
        struct connection *connection = connection_new(fd);
        if (join(all, connection) && connection_serve(connection))
            route(context, connection);
    }
}

void admission_adopt(struct connections *all, int fd, struct buf *request,
                     connection_handler *route, void *context)
{
    struct connection *connection = connection_new(fd);

    buf_move(&connection->in, request);
    if (join(all, connection) && connection_advance(connection))
        route(context, connection);
}

void admission_serve(struct connections *all, connection_handler *route, void *context)
{
    struct epoll_event ready[EVENTS_A_TURN];
    int count = epoll_wait(all->events, ready, COUNT(ready), 0);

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

double admission_review(struct connections *all, connection_handler *forget, void *context)
{
    while (now_ms() >= deadline_of(TAILQ_FIRST(&all->timed)))
        show_out(TAILQ_FIRST(&all->timed));
    for (struct connection *next = TAILQ_FIRST(&all->over), *connection; (connection = next);) {
        forget(context, connection);
        next = TAILQ_NEXT(connection, link);
        connection_free(connection);
    }
    TAILQ_INIT(&all->over);
    return deadline_of(TAILQ_FIRST(&all->timed));
}
