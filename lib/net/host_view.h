/* What a slot's rules take from the host. A slot that was built for another view will not do. */
#pragma once

#include "base/strings.h"

struct host_view {
    struct strings addresses, resolvers;
    struct strings routes6; /* the IPv6 prefixes that it can reach; "::/0" alone for all */
    bool forwards6;
};

#define AUTO_HOST_VIEW __attribute__((cleanup(host_view_free)))

struct host_view host_view_take(void);

/* Whether it has a route to the public addresses of a family, and an address to send from. */
bool host_reaches_internet(int family);

/* A descriptor for host_view_await_change(), or -1. That returns 0 when the host may have gained
 * an address, or at the deadline. */
int host_view_watch(void);
int host_view_await_change(int watch, double deadline);

struct host_view host_view_copy(const struct host_view *view);
bool host_view_equal(const struct host_view *left, const struct host_view *right);
void host_view_free(struct host_view *view);
