#include "lease/port.h"

#include "base/digest.h"
#include "base/home.h"
#include "base/service.h"
#include "base/tcp.h"
#include "clone/control_client.h"

#include <sys/stat.h>

static void choose_name(struct port *port, const char *host, int number)
{
    struct stat net = {0};

    stat("/proc/self/ns/net", &net);
    AUTO_FREE char *whole = xformat("%ju %s %d", (uintmax_t)net.st_ino,
                                    strcmp(host, "localhost") ? host : "127.0.0.1", number);
    AUTO_FREE char *sum = digest_text(whole);
    free(port->name);
    port->name = xformat(SERVER_SOCKET_PREFIX "%.24s", sum);
}

int port_open(struct port *port, const char *host, int *number)
{
    port->control = -1;
    port->listener = inet_listen(host, SOCK_STREAM, number);
    if (port->listener < 0)
        return -1;
    choose_name(port, host, *number);
    service_unlisten(port->name); /* since the port was free, this is a dead server's */
    port->control = service_listen(port->name);
    return MIN(port->control, 0);
}

int port_reach_holder(struct port *port, const char *host, int number)
{
    AUTO_CLOSE int run = home_open("run");

    choose_name(port, host, number);
    return run < 0 ? -1 : socket_connect(run, port->name, SOCK_SEQPACKET);
}

void port_give_up(struct port *port)
{
    close_fd(&port->control);
    close_fd(&port->listener);
    free(TAKE(port->name));
}

void port_close(struct port *port)
{
    if (port->control >= 0)
        service_unlisten(port->name);
    port_give_up(port);
}
