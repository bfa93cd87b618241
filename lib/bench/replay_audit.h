/* The replay server's log, as the proof that clones got their pages from it. */
#pragma once

#include "bench/environment.h"

/*
 * Has a clone resolve each page's host, and records a "dns" line for the moment `when` with what
 * the guest and the log each show. Without a replay server or a golden it does nothing.
 */
int replay_audit_dns(const struct environment *env, const char *when);

/* Records an "answers" line: how many requests the captures did and did not have. */
int replay_audit_answers(const struct environment *env);
