/* Which connections a slot's policy refused, learnt from the ICMP errors it sent to the guest. */
#pragma once

#include "base/strings.h"
#include "net/packet.h"

/* In the slot: a socket that sees them. */
int refusals_open(void);

/* Adds those not yet read to a list of "ADDR:PORT", which keeps the last few. */
void refusals_read(int fd, struct strings *list);

/* Likewise for one packet to the guest, if it refuses a TCP connection. */
void refusals_note(const struct packet *packet, struct strings *list);

/* Whether a packet to the guest is a refusal; if so, it gives the packet that was refused. */
bool refusal_parse(const struct packet *packet, struct packet *refused);
