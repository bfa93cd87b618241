#include "net/host_view.h"

#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"
#include "net/guest.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <net/route.h>

static void add_addresses(struct strings *list)
{
    struct ifaddrs *all = NULL;
    char text[INET6_ADDRSTRLEN];

    getifaddrs(&all);
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        int family = each->ifa_addr ? each->ifa_addr->sa_family : AF_UNSPEC;
        if ((family != AF_INET && family != AF_INET6) || starts_with(each->ifa_name, "fcvm"))
            continue;
        inet_ntop(family,
                  family == AF_INET ? (void *)&((struct sockaddr_in *)each->ifa_addr)->sin_addr
                                    : (void *)&((struct sockaddr_in6 *)each->ifa_addr)->sin6_addr,
                  text, sizeof text);
        strings_add(list, xstrdup(text));
    }
    freeifaddrs(all);
}

static void add_resolvers(struct strings *list)
{
    AUTO_BUF struct buf text = {0};

    file_read(AT_FDCWD, "/etc/resolv.conf", MIB, &text);
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        const char *key = strtok_r(line, " \t", &line), *value = strtok_r(NULL, " \t\r", &line);
        /* ::1 and link-local addresses cannot be routed; a stub there is on 127.0.0.1 too. */
        if (key && value && !strcmp(key, "nameserver") && strcmp(value, "::1") != 0 &&
            !strchr(value, '%'))
            strings_add(list, xstrdup(value));
    }
    if (!list->count)
        strings_add(list, xstrdup("127.0.0.1"));
}

/* Connecting a UDP socket sends nothing. Any public address would do. */
bool host_reaches_internet(int family)
{
    struct sockaddr_in v4 = {AF_INET, htons(9), {inet_addr("128.0.0.1")}};
    struct sockaddr_in6 v6 = {AF_INET6, htons(9), 0, {.s6_addr = {0x26, [15] = 1}}};
    AUTO_CLOSE int probe = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    char source[INET6_ADDRSTRLEN];

    if (family == AF_INET)
        return connect(probe, (struct sockaddr *)&v4, sizeof v4) == 0;
    return connect(probe, (struct sockaddr *)&v6, sizeof v6) == 0 &&
           getsockname(probe, (struct sockaddr *)&v6, &(socklen_t){sizeof v6}) == 0 &&
           !IN6_IS_ADDR_LINKLOCAL(&v6.sin6_addr) && !IN6_IS_ADDR_LOOPBACK(&v6.sin6_addr) &&
           !starts_with(inet_ntop(AF_INET6, &v6.sin6_addr, source, sizeof source), OUR_NETWORKS6);
}

/* The fields are a prefix, its length, six others, flags and a link; the numbers are in hex. */
static void add_route6(struct strings *list, char *line)
{
    enum { PREFIX, LENGTH, FLAGS = 8, LINK, FIELDS };
    char *field[FIELDS], text[INET6_ADDRSTRLEN];
    struct in6_addr prefix;

    for (int i = 0; i < FIELDS; i++)
        if (!(field[i] = strtok_r(line, " ", &line)))
            return;
    for (size_t i = 0; i < sizeof prefix; i++)
        prefix.s6_addr[i] =
            (uint8_t)strtoul((char[3]){field[PREFIX][2 * i], field[PREFIX][2 * i + 1]}, NULL, 16);
    unsigned long length = strtoul(field[LENGTH], NULL, 16);
    if (length && !(strtoul(field[FLAGS], NULL, 16) & RTF_REJECT) &&
        !starts_with(field[LINK], "fcvm") && !IN6_IS_ADDR_LINKLOCAL(&prefix) &&
        !IN6_IS_ADDR_MULTICAST(&prefix))
        strings_add(list,
                    xformat("%s/%lu", inet_ntop(AF_INET6, &prefix, text, sizeof text), length));
}

/* A host with a longer table than this is a router, and is taken to reach everything. */
static void add_routes6(struct strings *list)
{
    AUTO_BUF struct buf table = {0};

    if (host_reaches_internet(AF_INET6) ||
        (file_read(AT_FDCWD, "/proc/net/ipv6_route", 16 * MIB, &table) < 0 &&
         error_code() == ERROR_INPUT)) {
        strings_add(list, xstrdup("::/0"));
        return;
    }
    for (char *rest = table.data, *line; (line = strsep(&rest, "\n"));)
        add_route6(list, line);
}

struct host_view host_view_take(void)
{
    struct host_view view = {.forwards6 =
                                 file_number("/proc/sys/net/ipv6/conf/all/forwarding", "", 0) != 0};

    add_addresses(&view.addresses);
    add_resolvers(&view.resolvers);
    add_routes6(&view.routes6);
    return view;
}

int host_view_watch(void)
{
    struct sockaddr_nl addresses = {AF_NETLINK, 0, 0, RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);

    return bind(fd, (struct sockaddr *)&addresses, sizeof addresses) < 0 ? -1 : take_fd(&fd);
}

/* Slots' own links come and go all the time, and are no part of the view. */
static bool has_news(int watch)
{
    struct {
        struct nlmsghdr head;
        struct ifaddrmsg about;
    } event;
    char name[IF_NAMESIZE];
    bool news = false;

    for (ssize_t got; (got = recv(watch, &event, sizeof event, 0)) > 0 || errno == ENOBUFS;)
        news |=
            got < 0 || (event.head.nlmsg_type == RTM_NEWADDR &&
                        (if_indextoname(event.about.ifa_index, name) ? !starts_with(name, "fcvm")
                                                                     : errno != ENXIO));
    return news;
}

int host_view_await_change(int watch, double deadline)
{
    int ready;

    while ((ready = wait_any(&(struct pollfd){watch, POLLIN, 0}, 1, deadline)) > 0 &&
           !has_news(watch) && now_ms() < deadline)
        continue;
    return MIN(ready, 0);
}

struct host_view host_view_copy(const struct host_view *view)
{
    return (struct host_view){strings_copy(&view->addresses), strings_copy(&view->resolvers),
                              strings_copy(&view->routes6), view->forwards6};
}

bool host_view_equal(const struct host_view *left, const struct host_view *right)
{
    return strings_equal(&left->addresses, &right->addresses) &&
           strings_equal(&left->resolvers, &right->resolvers) &&
           strings_equal(&left->routes6, &right->routes6) && left->forwards6 == right->forwards6;
}

void host_view_free(struct host_view *view)
{
    strings_free(&view->addresses);
    strings_free(&view->resolvers);
    strings_free(&view->routes6);
}
