#include "lease/server.h"

#include "base/wait.h"

#include <sys/signalfd.h>

/* Connections that wait for no lease. Anyone can make them, so the oldest gives way. */
enum { STRANGERS_MAX = 256, ACCEPTS_A_TURN = 32 };
enum { STOP, LISTENER, CHANGES, FIXED };

/* Frees the visits that are over, and returns the earliest deadline of the rest. */
static double review_visits(struct lease_server *server)
{
    double wake = NO_DEADLINE;
    size_t strangers = 0;

    for (struct visit **link = &server->visits, *visit; (visit = *link);) {
        bool timed = visit->fd >= 0 && visit->state != VISIT_WAITING;
        if (timed && (++strangers > STRANGERS_MAX || now_ms() >= visit->deadline)) {
            error_set("timeout", "the request did not arrive in time");
            if (visit->state == VISIT_READING)
                visit_refuse(visit, 408);
            close_fd(&visit->fd);
        }
        if (visit->fd >= 0) {
            wake = timed ? MIN(wake, visit->deadline) : wake;
            link = &visit->next;
            continue;
        }
        *link = visit->next;
        book_forget(&server->book, visit);
        visit_free(visit);
    }
    return wake;
}

static void admit(struct lease_server *server)
{
    struct visit *visit;

    for (int i = 0; i < ACCEPTS_A_TURN && (visit = visit_accept(server->listener)); i++) {
        visit->next = server->visits;
        server->visits = visit;
        if (visit_serve(visit))
            lease_route(server, visit);
    }
}

static void hear_signal(struct lease_server *server, int stop)
{
    struct signalfd_siginfo ignored;

    if (read(stop, &ignored, sizeof ignored) < 0)
        return;
    server->book.log(server->draining ? "releasing every lease"
                                      : "draining; signal again to release every lease");
    for (struct lease *lease = server->book.first; lease && server->draining; lease = lease->next) {
        error_set("busy", "the server is stopping");
        if (lease->visit && lease->state != LEASE_ENDING)
            visit_refuse(TAKE(lease->visit), 503);
        book_release(&server->book, lease);
    }
    server->draining = true;
}

static void turn(struct lease_server *server, int stop, double wake)
{
    struct book *book = &server->book;
    size_t count = FIXED;

    for (const struct lease *lease = book->first; lease; lease = lease->next)
        count += LEASE_FDS;
    for (const struct visit *visit = server->visits; visit; visit = visit->next)
        count++;
    AUTO_FREE struct pollfd *watched = xalloc(count * sizeof *watched);
    struct pollfd *at = watched + FIXED;
    watched[STOP] = (struct pollfd){stop, POLLIN, 0};
    watched[LISTENER] = (struct pollfd){server->listener, POLLIN, 0};
    watched[CHANGES] = (struct pollfd){server->changes, POLLIN, 0};
    for (const struct lease *lease = book->first; lease; lease = lease->next, at += LEASE_FDS)
        book_watch(lease, at);
    for (const struct visit *visit = server->visits; visit; visit = visit->next)
        *at++ = (struct pollfd){visit->fd, visit_events(visit), 0};
    wait_any(watched, count, wake);

    at = watched + FIXED;
    for (struct lease *lease = book->first; lease; lease = lease->next, at += LEASE_FDS)
        book_serve(book, lease, at);
    for (struct visit *visit = server->visits; visit; visit = visit->next, at++)
        if (at->revents && visit->fd >= 0 && visit_serve(visit))
            lease_route(server, visit);
    if (watched[LISTENER].revents)
        admit(server);
    if (watched[CHANGES].revents)
        server->keep_warm(server);
    if (watched[STOP].revents)
        hear_signal(server, stop);
}

void lease_serve(struct lease_server *server)
{
    AUTO_CLOSE int stop = stop_signals();

    for (;;) {
        review_visits(server);
        book_advance(&server->book);
        if (server->draining && !server->book.first)
            return;
        turn(server, stop, review_visits(server));
    }
}
