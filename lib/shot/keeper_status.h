/* What a clone's keeper adds to a shot's result. It is seen from outside the guest. */
#pragma once

#include "descriptor/request.h"
#include "shot/shot.h"

/*
 * After the shot, and its failure if it had one: adds usage, contacts and the true cause of a
 * failed connection to the descriptor, and appends the packets to `pcap`. It asks only if the
 * request needs any of that, and fails only if a record that was asked for cannot be had.
 */
int keeper_consult(struct shot *shot, const struct request *request, struct buf *pcap);

/* If so, the tab that the descriptor names may hold another's work. */
bool keeper_had_other_clients(struct cdp *cdp);
