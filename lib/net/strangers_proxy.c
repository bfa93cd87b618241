#include "net/strangers_proxy.h"

#include "net/nat64.h"
#include "net/proxy.h"
#include "net/verdicts.h"

#include <netdb.h>

static void pin(struct net_settings *settings, const struct url *proxy, const char *address)
{
    free(settings->proxy);
    settings->proxy =
        xformat(strchr(address, ':') ? "%s://%s:%s@[%s]:%s" : "%s://%s:%s@%s:%s", proxy->scheme,
                proxy->user, proxy->password, address, proxy_port(proxy));
}

int strangers_proxy_admit(struct net_settings *settings)
{
    AUTO_STRINGS struct strings nat64 = nat64_find_prefixes();
    AUTO_HOST_VIEW struct host_view host = host_view_take();
    AUTO_VERDICTS struct verdicts verdicts =
        verdicts_list(&(struct pool_settings){*settings, .nat64 = nat64}, &host);
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM}, *found;
    AUTO_URL struct url proxy = {0};
    char address[NI_MAXHOST];
    bool accepted = false;

    if (url_parse(settings->proxy, &proxy) < 0)
        return -1;
    if (getaddrinfo(proxy.host, NULL, &wanted, &found) == 0) {
        for (const struct addrinfo *each = found; each && !accepted; each = each->ai_next)
            accepted =
                getnameinfo(each->ai_addr, each->ai_addrlen, address, sizeof address, NULL, 0,
                            NI_NUMERICHOST) == 0 &&
                verdicts_accept(&verdicts, address, (int)strtol(proxy_port(&proxy), NULL, 10));
        freeaddrinfo(found);
    }
    /* One message covers both causes, so that a client cannot probe the host's DNS. */
    if (!accepted)
        return fail(ERROR_BLOCKED,
                    "the proxy %.200s was not found, or the network policy refuses it; "
                    "the operator can give fc-clone serve --allow",
                    proxy.host);
    pin(settings, &proxy, address);
    return 0;
}
