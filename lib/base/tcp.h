/* TCP connections: non-blocking, and without Nagle's delay. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

int tcp_connect(const char *host, const char *port, double deadline);
int tcp_accept(int listener);

/* Whether the other end of a connection is on this host, and `host` and `port` name our end. */
bool tcp_is_local_to(int fd, const char *host, const char *port);

/* A listening (or, for SOCK_DGRAM, bound) socket. With *port 0, it picks one and says which. */
int inet_listen(const char *address, int type, int *port);
