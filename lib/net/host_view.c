#include "net/host_view.h"

#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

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

struct host_view host_view_take(void)
{
    struct host_view view = {0};

    add_addresses(&view.addresses);
    add_resolvers(&view.resolvers);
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
    struct host_view copy = {0};

    STRINGS_EACH (address, view->addresses)
        strings_add(&copy.addresses, xstrdup(address));
    STRINGS_EACH (resolver, view->resolvers)
        strings_add(&copy.resolvers, xstrdup(resolver));
    return copy;
}

bool host_view_equal(const struct host_view *left, const struct host_view *right)
{
    return strings_equal(&left->addresses, &right->addresses) &&
           strings_equal(&left->resolvers, &right->resolvers);
}

void host_view_free(struct host_view *view)
{
    strings_free(&view->addresses);
    strings_free(&view->resolvers);
}
