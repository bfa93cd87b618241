/*
 * The network that every guest is frozen with. Its addresses are from 192.0.0.0/24, which is never
 * routed, so they cannot hide a private network that a user wants to allow.
 */
#pragma once

#define GUEST_TAP "tap0"
#define GUEST_MAC "02:66:63:00:00:02"
#define GATEWAY_MAC "02:66:63:00:00:01"

#define GUEST_ADDRESS "192.0.0.2"
#define GATEWAY_ADDRESS "192.0.0.1"
#define GUEST_PREFIX "/30"
#define GUEST_ADDRESS6 "fd66:6376:6d00::2"
#define GATEWAY_ADDRESS6 "fd66:6376:6d00::1"

/* How the IPv6 addresses of guests and of veth slots begin. */
#define OUR_NETWORKS6 "fd66:6376:6d"

/* The guest asks these, and its slot passes the questions on to the real resolvers. */
#define GUEST_DNS_FIRST "192.0.0.4"
#define GUEST_DNS_SECOND "192.0.0.5"
#define GUEST_DNS6 "fd66:6376:6d00:1::4"

/* Each packet costs the guest an exit, so there are as few as can be. */
enum { GUEST_MTU = 65520 };
