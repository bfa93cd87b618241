/*
 * Servers that start on first use and end after their last user.
 *
 * The client that finds no server binds its socket, connects, and starts the server on that
 * listener: so nobody waits for a server to be ready. The lock on the run folder orders this
 * against a server that is leaving, and against the sweep for dead sockets.
 */
#pragma once

#include "base/message.h"
#include "base/privilege.h"

enum { SERVICE_LINGER_SECONDS = 10, SERVICE_LISTENER_FD = 3 };

/* Starts `program FLAG NAME` with `socket` as SERVICE_LISTENER_FD. It is nobody's child, and holds
 * none of our streams. `name` may be NULL. */
int service_spawn(const char *program, const char *flag, const char *name, int socket);

/* Connects to `program`'s server for `key` and our user, network namespace, unit and ulimits. */
int service_connect(const char *program, const char *key);

/* Sends `question`, which it frees, to each live socket whose name starts with `prefix`.
 * The caller owns the array of answers. */
cJSON *service_ask_all(const char *prefix, cJSON *question);

/* A listener in the run folder; service_unlisten() removes it. */
int service_listen(const char *name);
void service_unlisten(const char *name);

/*
 * Drops a server's other capabilities. Where it could then no longer remove dead cgroups, it first
 * leaves a process behind that does so once the server has ended.
 */
int service_keep_only(const cap_value_t *kept, size_t count);

/*
 * The server's side. Calls `serve` on a thread of its own with each client and its first message,
 * whose "linger" is how long the server should outlast it. A client with no "linger" only looks,
 * and does not keep the server. Returns when the server should exit.
 */
int service_run(const char *name, void (*serve)(int client, const cJSON *first));
