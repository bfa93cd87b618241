/* Serving a session: its faults, and the pages that it gets ahead of them. */
#pragma once

#include "mem/session.h"

/* What must be done while the guest is paused, once the plan is filled in. */
int session_prepare(struct session *session);

/*
 * Serves faults, and between them prefaults the plan a bounded piece at a time, until `control` is
 * readable. Fails if a page cannot be served: the guest must then be ended.
 */
int session_serve(struct session *session, int control);
