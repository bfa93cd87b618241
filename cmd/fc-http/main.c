/*
 * Answers one HTTP request for fc-clone serve, which starts it with the descriptors of
 * api/client.h. It is a program apart so that fc-clone need not load the libraries for pictures.
 */
#include "api/forks.h"
#include "api/in_lease.h"
#include "api/serve_capture.h"

#include <signal.h>
#include <stdio.h>

int main(void)
{
    static struct client client;

    signal(SIGPIPE, SIG_IGN);
    if (client_open(&client) < 0) {
        fprintf(stderr, "fc-http: %s\n", error_message());
        return OUTCOME_FAILED;
    }
    enum route route = (enum route)json_int(client.order, "route", 0);
    if (route < ROUTE_EXEC)
        serve_capture(&client, route);
    else if (route == ROUTE_LEASE_SCREENSHOT)
        serve_lease_screenshot(&client);
    else if (route >= ROUTE_FORK && route <= ROUTE_DELETE_FORK)
        forks_serve(&client, route);
    else
        in_lease_serve(&client, route);
    return (int)client.outcome;
}
