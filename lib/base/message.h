/*
 * Messages between fcvm's own processes: a JSON object and some descriptors, in one packet on a
 * SOCK_SEQPACKET socket. Both ends are the same user.
 */
#pragma once

#include "base/json.h"

enum { MESSAGE_FDS_MAX = 6 };

struct fds {
    int fd[MESSAGE_FDS_MAX];
    size_t count;
};
#define AUTO_FDS __attribute__((cleanup(fds_close)))
void fds_close(struct fds *fds);

/* A Unix socket called `name` in the folder `dir`, however long that folder's path is. */
int socket_listen(int dir, const char *name, int type);
int socket_connect(int dir, const char *name, int type);

/* Returns one end of a new pair, and gives the other in `ours`. */
int socket_pair(int type, int *ours);

/* Accepts a connection, and refuses one from another user. */
int socket_accept(int listener);

/* One sendmsg(2) or recvmsg(2) with descriptors. `fds` may be NULL. */
int socket_send(int fd, const void *bytes, size_t length, const struct fds *fds);
ssize_t socket_receive(int fd, void *bytes, size_t length, struct fds *fds, double deadline);

/* Sends `json` and frees it. The descriptors stay the caller's. */
int message_send(int fd, cJSON *json, const struct fds *fds);

/* This thread's last error, for message_receive() to fail with: as a message to own, or sent. */
cJSON *message_of_error(void);
int message_send_error(int fd);

/* The caller owns the message and the descriptors. A closed socket is ERROR_LOST. */
cJSON *message_receive(int fd, struct fds *fds, double deadline);
