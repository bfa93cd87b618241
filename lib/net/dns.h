/* Just enough DNS to answer a guest's questions about addresses, and to read others' answers. */
#pragma once

#include "base/buf.h"
#include "base/strings.h"

enum { DNS_PACKET_MAX = 1232, DNS_NAME_MAX = 253 };

/* Gives a name's IPv4 address, in host order, or 0 if there is no such name. */
typedef uint32_t dns_lookup(const char *name, void *context);

/* Appends the reply to a query, or nothing if it is not one. Names are host names in lower case. */
void dns_reply(const unsigned char *query, size_t length, dns_lookup *lookup, void *context,
               struct buf *reply);

/* Answers one query that waits on a UDP socket. */
void dns_serve(int fd, dns_lookup *lookup, void *context);

/*
 * The name that a message asks about, in printable ASCII, which the caller frees; or NULL unless it
 * has just one question. The addresses in its answers are appended.
 */
char *dns_read(const unsigned char *message, size_t length, struct strings *addresses);
