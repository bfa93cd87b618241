/* fc-agent, the guest's init. Its parts share one loop, in main.c. */
#pragma once

#include "agent/frame.h"
#include "base/wait.h"

enum { BROWSER_UID = 1000, COMMANDS_MAX = 32, FDS_PER_COMMAND = 3 };

/* boot.c */
int boot_system(void);
int boot_network(void);

/* snapshot.c: either side of one. */
int snapshot_prepare(const struct strings *files);
int snapshot_resume(const struct frame *hello);

/* browser.c */
struct browser {
    pid_t pid;
    int to, from; /* its debugging pipes */
    struct buf pending;
};
int browser_start(struct browser *browser, char *const *argv);

/* commands.c: `out` takes frames for the host. */
void commands_handle(const struct frame *frame, struct buf *out);
void commands_watch(struct pollfd *fds, bool may_read);
void commands_serve(const struct pollfd *fds, struct buf *out);
void commands_reaped(pid_t pid, int status, struct buf *out);
