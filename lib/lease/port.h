/*
 * The server's port, and its socket in the run folder. That is named after the port, so that a
 * successor can find it, and the two are always held and handed on together.
 *
 * A caller there asks for the "port" (see succession.h), or to "find" leases by "name".
 */
#pragma once

/* The listeners are -1 once it is closed or given up. */
struct port {
    int listener, control;
    char *name;
};

/* With *number 0, it picks one and says which. error_number() tells EADDRINUSE. */
int port_open(struct port *port, const char *host, int *number);

/* A connection to the server that holds this port, or -1. It sets port->name. */
int port_reach_holder(struct port *port, const char *host, int number);

/* The first leaves the socket's name for its new holder. */
void port_give_up(struct port *port);
void port_close(struct port *port);
