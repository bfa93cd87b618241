#include "base/tcp.h"

#include "base/wait.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>

static int without_delay(int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

static int connect_to(const struct addrinfo *address, double deadline)
{
    AUTO_CLOSE int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int problem = 0;

    if (fd < 0 || (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS))
        return fail(ERROR_CONNECT, "%s", strerror(errno));
    if (wait_fd(fd, POLLOUT, deadline) < 0)
        return -1;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof problem});
    return problem ? fail(ERROR_CONNECT, "%s", strerror(problem)) : without_delay(take_fd(&fd));
}

int tcp_connect(const char *host, const char *port, double deadline)
{
    struct addrinfo *found;
    int problem = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    int fd = -1;

    if (problem)
        return fail(ERROR_DNS, "cannot find %s: %s", host, gai_strerror(problem));
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next)
        fd = connect_to(each, deadline);
    freeaddrinfo(found);
    return fd < 0 ? fail_context("cannot connect to %s port %s", host, port) : fd;
}

int tcp_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return fd < 0 ? fail_errno("cannot accept a connection") : without_delay(fd);
}

int inet_listen(const char *address, int type, int *port)
{
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4; /* has its family and port in the same places */
        struct sockaddr any;
    } name = {.v6 = {.sin6_family = strchr(address, ':') ? AF_INET6 : AF_INET,
                     .sin6_port = htons(*port)}};
    int family = name.any.sa_family;

    if (inet_pton(family, strcmp(address, "localhost") ? address : "127.0.0.1",
                  family == AF_INET ? (void *)&name.v4.sin_addr : &name.v6.sin6_addr) != 1)
        return fail(ERROR_USAGE, "cannot listen on %s, which is not an IP address", address);
    AUTO_CLOSE int fd = socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*port && type == SOCK_STREAM) /* so that a server can be restarted at once */
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (fd < 0 || bind(fd, &name.any, sizeof name) < 0 ||
        (type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0) ||
        getsockname(fd, &name.any, &(socklen_t){sizeof name}) < 0)
        return fail_errno("cannot listen on port %d of %s", *port, address);
    *port = ntohs(name.v6.sin6_port);
    return take_fd(&fd);
}

struct end {
    char address[INET6_ADDRSTRLEN + 20], port[8];
};

static bool read_end(int fd, bool ours, struct end *end)
{
    struct sockaddr_storage name;
    socklen_t size = sizeof name;

    return (ours ? getsockname(fd, (struct sockaddr *)&name, &size)
                 : getpeername(fd, (struct sockaddr *)&name, &size)) == 0 &&
           getnameinfo((struct sockaddr *)&name, size, end->address, sizeof end->address, end->port,
                       sizeof end->port, NI_NUMERICHOST | NI_NUMERICSERV) == 0;
}

static const char *unmapped(const char *address)
{
    return address + (strncmp(address, "::ffff:", 7) ? 0 : 7);
}

bool tcp_is_local_to(int fd, const char *host, const char *port)
{
    struct end ours, theirs;

    if (!read_end(fd, true, &ours) || !read_end(fd, false, &theirs))
        return false;
    return (!strcmp(ours.address, theirs.address) ||
            !strncmp(unmapped(theirs.address), "127.", 4)) &&
           (!strcmp(host, unmapped(ours.address)) || !strcasecmp(host, "localhost")) &&
           !strcmp(*port ? port : "80", ours.port);
}
