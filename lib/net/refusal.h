/* Which connections a slot's policy refused, learnt from the ICMP errors it sent to the guest. */
#pragma once

#include "base/scope.h"
#include "base/strings.h"

/* In the slot: a socket that sees them. */
int refusals_open(void);

/* Adds those not yet read to a list of "ADDR:PORT", which keeps the last few. */
void refusals_read(int fd, struct strings *list);

/* "ADDR:PORT", which the caller frees, if this IP packet refuses a TCP connection; else NULL. */
char *refusal_parse(const unsigned char *packet, size_t length);
