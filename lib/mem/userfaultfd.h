/* Minor and copy mode: serving a clone's userfaultfd. */
#pragma once

#include "mem/session.h"

/* Registers the regions. It does no harm where the VMM has done so itself. */
int userfaultfd_register(struct session *session);

/* Serves one batch of waiting events. */
int userfaultfd_serve(struct session *session);

/* Prefaults from session->next up to the page `end`, or until there are events to read first. */
int userfaultfd_prefault(struct session *session, size_t end);
