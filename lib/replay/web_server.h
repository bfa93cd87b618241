/* HTTP, HTTPS and DNS servers on loopback that stand in for the web. The certificate is made on the
 * spot, and nobody trusts it. */
#pragma once

#include "base/message.h"
#include "net/dns.h"

#include <event2/event.h>
#include <event2/http.h>

enum { WEB_HTTP, WEB_HTTPS, WEB_DNS, WEB_SOCKETS };

struct web {
    void (*answer)(struct evhttp_request *request, bool secure, void *context);
    dns_lookup *lookup;
    void *context;
};

/* Opens the sockets, in the order above, and returns {"http":PORT, "https":PORT, "dns":PORT}. The
 * caller owns both. */
cJSON *web_listen(struct fds *sockets);

/* Returns an event loop that serves them for the rest of the process's life, or NULL. */
struct event_base *web_start(struct web *web, const int sockets[WEB_SOCKETS]);
