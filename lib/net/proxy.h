/* The client's side of an HTTP or SOCKS5 proxy. Failures are ERROR_PROXY. */
#pragma once

#include "base/buf.h"
#include "base/url.h"

/* Checks a proxy's URL, without quoting it. */
int proxy_check(const char *url);

bool proxy_is_http(const struct url *proxy);
const char *proxy_port(const struct url *proxy);

/* A connection to `host` through the proxy. Bytes that came early are left in `early`. */
int proxy_tunnel(const struct url *proxy, const char *host, int port, struct buf *early,
                 double deadline);

/*
 * Many HTTP proxies tunnel only to port 443, so plain requests are forwarded instead. This
 * rewrites a guest's request head for that, and gives the length of its body; it returns NULL,
 * for a tunnel to be used, unless the request is plainly just one request.
 */
char *proxy_rewrite(const struct url *proxy, const char *head, const char *host, int port,
                    size_t *body);
int proxy_connect(const struct url *proxy, double deadline);

/* Fails if a response's head is the proxy's refusal of our credentials. */
int proxy_check_response(const char *head);
