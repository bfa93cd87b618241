/*
 * Prefault in file mode, where the kernel serves faults: reading a byte of the VMM's memory maps
 * its page, and writing the byte back makes the page a private copy.
 */
#pragma once

#include "mem/session.h"

/* Only while the guest is paused: a running one could change a byte between read and write. */
int prefault_copy_ahead(struct session *session);

/* Prefaults from session->next up to the page `end`. */
int prefault_map_ahead(struct session *session, size_t end);
