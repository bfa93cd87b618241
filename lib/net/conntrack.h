/*
 * Removes slots' connections from the host's tracking table, where they would stay for days.
 *
 * The kernel can find them only by walking the whole table, which costs more than the rest of a
 * slot. So one walk serves every thread that is waiting for one.
 */
#pragma once

/*
 * Returns once no connection is left that came from either address before the call. It waits up to
 * `batch_seconds` for another thread's walk before it makes its own.
 */
void conntrack_forget(const char *address, const char *address6, double batch_seconds);
