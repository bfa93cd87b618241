/* Prints the lease server's routes as JSON lines, so that a test can try every one. */
#include "lease/routes.h"
#include "base/wait.h"
#include "lease/lease_routes.h"

static void print(cJSON *route)
{
    json_write_line(STDOUT_FILENO, route, NO_DEADLINE);
    cJSON_Delete(route);
}

int main(void)
{
    for (const struct server_route *route = server_routes; route->method; route++) {
        if (route->path)
            print(json_make("{'method':%s,'path':%s}", route->method, route->path));
        for (enum route each = 0; !route->path && each < ROUTE_EXEC; each++) {
            AUTO_FREE char *path = xformat("/%s", route_name(each));
            print(json_make("{'method':%s,'path':%s,'capture':true}", route->method, path));
        }
    }
    for (const struct lease_route *route = lease_routes; route->method; route++)
        print(json_make("{'method':%s,'rest':%s,'secret':%b,'token':%b,'view':%b}", route->method,
                        route->rest, !!(route->takes & BY_SECRET), !!(route->takes & BY_TOKEN),
                        !!(route->takes & BY_VIEW)));
    return 0;
}
